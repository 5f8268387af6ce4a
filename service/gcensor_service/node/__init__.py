"""Starting a Ray node and its processes."""
