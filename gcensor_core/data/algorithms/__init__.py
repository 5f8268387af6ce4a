"""Graph algorithms that some methods and splits need."""
