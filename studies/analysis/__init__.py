"""Read stored studies, and work out what they show. Nothing here compiles or runs."""
