"""The compiled loops behind `ego.fused`, which never build an array of edges x width.

Their arrays must be C-contiguous, and nothing checks their bounds. Each runs on one thread.
"""
