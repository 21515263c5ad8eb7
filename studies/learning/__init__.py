"""Train models on stored studies, and hand them to the strategies that use them."""
