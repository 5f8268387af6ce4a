"""Filling in what a job's cells leave open, as `fit` would for each of them."""

from dataclasses import replace

from gcensor_core.data.graph import Graph
from gcensor_core.data.splits import SplitConfig, make_split
from gcensor_core.spec.grid import Cell
from gcensor_core.spec.spec import Spec
from gcensor_core.training.settling import checked_split, settle

SLOW_TO_DRAW = ("random", "degree")  # these hash every labelled node's id


class Settler:
    """Draws each split once, however many cells share it."""

    def __init__(self) -> None:
        self._drawn: dict[tuple[str, str], tuple[SplitConfig, Graph]] = {}

    def settled(self, cell: Cell, graph: Graph) -> Cell:
        spec = cell.spec
        key = spec.dataset, spec.model_dump_json(include={"split"}, exclude_unset=True)
        if key not in self._drawn:
            self._drawn[key] = _with_split(spec, graph)
        split, graph = self._drawn[key]
        if split.kind in SLOW_TO_DRAW:
            spec = spec.model_copy(update={"split": SplitConfig(kind="given")})
        spec, chosen = settle(spec, graph, searched=cell.space)
        spec = spec.model_copy(update={"split": split})
        stated = cell.spec.model_dump(mode="json", exclude_unset=True)
        stated["split"] = split.model_dump(mode="json")
        return cell.model_copy(update={"spec": spec, "chosen": chosen, "stated": stated})


def _with_split(spec: Spec, graph: Graph) -> tuple[SplitConfig, Graph]:
    """The split's full settings, and the graph with that split as its own if it is slow to draw."""
    split = checked_split(spec, graph)
    if split.kind in SLOW_TO_DRAW:
        graph = replace(graph, split=make_split(split, graph, spec.seeds[0]), further_splits=None)
    return split, graph
