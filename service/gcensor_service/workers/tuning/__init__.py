"""What runs on Ray: a job's driver and its trials."""
