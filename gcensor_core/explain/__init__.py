"""From one ego-graph and a model to an explanation."""
