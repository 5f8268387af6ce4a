"""What runs on Ray to score every node of a model's graph."""
