"""Jobs that make a new version from a trained one."""
