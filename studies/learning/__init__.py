"""Train models on stored studies, and describe them."""
