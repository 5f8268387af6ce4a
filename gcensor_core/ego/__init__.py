"""Ego-graphs: sampling them, and the arithmetic on their edges."""
