"""Where graphs come from: users' files, benchmarks and a generator."""
