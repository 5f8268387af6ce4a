"""What to run: the spec, its grid and its search."""
