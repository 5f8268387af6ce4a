"""What the API and a job's driver tell each other."""
