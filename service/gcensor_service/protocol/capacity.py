"""How many trials a cluster holds. For one that fits nowhere, Ray itself would wait for ever."""

from collections.abc import Mapping, Sequence

from gcensor_core.base.errors import InputError
from gcensor_core.spec.resources import Resources


def trial_slots(needs: Resources, nodes: Sequence[Mapping[str, float]]) -> int:
    """How many trials fit at once on nodes with these total resources."""
    return sum(_slots(needs, *size) for size in _sizes(nodes)) // needs.workers


def require_capacity(needs: Resources, nodes: Sequence[Mapping[str, float]]) -> None:
    if trial_slots(needs, nodes):
        return
    sizes = _sizes(nodes)
    if workers := sum(_slots(needs, *size) for size in sizes):
        raise InputError(
            "resources.workers",
            f"A trial asks for {needs.workers}, but the cluster holds {workers} of this size. "
            f"Set it to at most {workers}, or add nodes.",
        )
    most_gpus = max((gpus for _, gpus in sizes), default=0)
    if needs.gpus > most_gpus:
        raise InputError(
            "resources.gpus",
            f"A trial asks for {needs.gpus:g}, but no node of the cluster has more than "
            f"{most_gpus:g}. Set it to at most {most_gpus:g}, or add a larger node.",
        )
    most_cpus = max((cpus for cpus, gpus in sizes if gpus >= needs.gpus), default=0)
    raise InputError(
        "resources.cpus",
        f"A trial asks for {needs.cpus}, but no {'GPU ' * bool(needs.gpus)}node of the cluster has "
        f"more than {most_cpus:g}. Set it to at most {most_cpus:g}, or add a larger node.",
    )


def _sizes(nodes: Sequence[Mapping[str, float]]) -> list[tuple[float, float]]:
    return [(node.get("CPU", 0), node.get("GPU", 0)) for node in nodes]


def _slots(needs: Resources, cpus: float, gpus: float) -> int:
    slots = cpus // needs.cpus
    if needs.gpus:  # a share of a GPU cannot span two of them
        slots = min(slots, gpus * int(1 / needs.gpus) if needs.gpus < 1 else gpus // needs.gpus)
    return int(slots)
