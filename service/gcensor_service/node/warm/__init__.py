"""Starting a job's processes in a fraction of a second, where their imports would take ten.

Each node keeps one process that has imported everything, and drivers and workers are forks of it.
Ray starts a small stand-in for each, which lives exactly as long as its fork:

    python -m gcensor_service.node.warm ARGUMENTS

does what `python ARGUMENTS` does, and becomes just that on a node that has no such process.
"""

SOCKET_VARIABLE = "_GCENSOR_WARM_SOCKET"
