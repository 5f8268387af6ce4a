"""The gcensor service: its client."""
