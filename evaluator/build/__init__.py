"""From a build graph and an assignment to an executable."""
