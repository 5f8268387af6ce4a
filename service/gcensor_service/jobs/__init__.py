"""Job records, and keeping them in step with Ray."""
