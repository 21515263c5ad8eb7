"""From a program and a candidate to an executable."""
