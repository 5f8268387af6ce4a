"""Encoders, the edge scorer and the losses."""
