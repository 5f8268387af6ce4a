"""A model with fixed weights on one graph."""
