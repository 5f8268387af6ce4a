"""From the files that people hold to a graph, and a profile of what was read."""

from gcensor_core.sources.reading.read import read_graph

__all__ = ["read_graph"]
