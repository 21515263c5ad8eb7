"""From the user's words and files to programs, search spaces, strategies and models."""
