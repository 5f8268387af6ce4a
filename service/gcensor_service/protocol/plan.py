"""What the API hands to a job's driver: the spec with everything resolved and pinned."""

from collections.abc import Callable
from functools import cache, cached_property

from pydantic import BaseModel

from gcensor_core.base.errors import InputError
from gcensor_core.data.graph import Graph
from gcensor_core.evaluation.metrics import MetricName, class_of
from gcensor_core.serving.deciding import check_decision
from gcensor_core.spec.grid import Cell, expand
from gcensor_core.spec.search import SearchConfig
from gcensor_core.spec.spec import Spec
from gcensor_core.training.settling import require_class, settle
from gcensor_service.base.settings import MAX_FITS, MAX_PARAMETERS
from gcensor_service.protocol.cells import Settler
from gcensor_service.protocol.model_size import require_small, sizes_of
from gcensor_service.storage.storage import Storage


class Study(BaseModel, frozen=True):
    """One search and the final fits of its winner: one cell on one split."""

    cell: int
    seeds: tuple[int, ...]  # the search trains with the first
    trials: int


class Plan(BaseModel, frozen=True):
    name: str
    spec: Spec
    cells: list[Cell]
    fingerprints: dict[str, str]  # of each dataset that a cell names
    metric: MetricName = "accuracy"  # picks each search's winner, best seed and the served cell

    @cached_property
    def search(self) -> SearchConfig:
        return (self.spec.search or SearchConfig()).model_copy(update={"metric": self.metric})

    @cached_property
    def studies(self) -> list[Study]:
        studies = []
        for index, cell in enumerate(self.cells):
            split, seeds = cell.spec.split, self.spec.seeds
            for group in [(seed,) for seed in seeds] if split and split.redrawn else [seeds]:
                trials = self.search.trials if cell.space else 0
                studies.append(Study(cell=index, seeds=group, trials=trials))
        return studies

    @property
    def trials(self) -> int:
        return sum(study.trials for study in self.studies)

    @property
    def final_fits(self) -> int:
        return len(self.cells) * len(self.spec.seeds)


def make_plan(
    spec: Spec,
    open_dataset: Callable[[str], tuple[str, Graph]],
    storage: Storage,
    max_fits: int = MAX_FITS,
    max_parameters: int = MAX_PARAMETERS,
) -> Plan:
    """Check everything that can be checked without training, then pin the datasets."""
    opened, cells, graphs = cache(open_dataset), [], {}
    stated, sizes, settler = expand(spec), cache(sizes_of), Settler()
    _require_few(Plan(name="", spec=spec, cells=stated, fingerprints={}), max_fits)
    for cell in stated:
        dataset, graph = opened(cell.spec.dataset)
        if spec.search is not None:
            require_class("search.metric", class_of(spec.search.metric), graph)
        check_decision(cell.spec.decision, graph)
        pinned = cell.spec.model_copy(update={"dataset": dataset})
        cells.append(settler.settled(cell.model_copy(update={"spec": pinned}), graph))
        require_small(cells[-1], sizes(graph), max_parameters)
        graphs[dataset] = graph
    metric = _metric(spec, cells, graphs)
    if spec.search is not None:
        spec = spec.model_copy(update={"search": spec.search.model_copy(update={"metric": metric})})
    return Plan(
        name=spec.name or cells[0].spec.dataset.partition("/")[0],
        spec=spec,
        cells=cells,
        fingerprints={dataset: storage.pin(graph) for dataset, graph in graphs.items()},
        metric=metric,
    )


def _metric(spec: Spec, cells: list[Cell], graphs: dict[str, Graph]) -> str:
    """`search.metric` if it is stated, or else the `train.monitor` that all cells share.

    Where they share none, it is the monitor that gcensor would choose on their datasets. If even
    that differs, a class is rare in one of them, and `pr_auc` sees it whatever it is called.
    """
    if spec.search is not None and "metric" in spec.search.model_fields_set:
        return spec.search.metric
    monitors = {cell.spec.train.monitor for cell in cells}
    if len(monitors) > 1 or any(cell.space.keys() & {"train", "train.monitor"} for cell in cells):
        splits = {cell.spec.dataset: cell.spec.split for cell in cells}
        plain = (
            Spec(dataset=name, split=split, seeds=spec.seeds) for name, split in splits.items()
        )
        monitors = {settle(one, graphs[one.dataset])[0].train.monitor for one in plain}
    return monitors.pop() if len(monitors) == 1 else "pr_auc"


def _require_few(plan: Plan, most: int) -> None:
    trials, finals = plan.trials, plan.final_fits
    if trials + finals > most:
        raise InputError(
            "search.trials" if trials else "seeds",
            f"The job has {trials:,} trials and {finals:,} final fits, and the limit is {most:,} "
            "together. Split it, or raise GCENSOR_MAX_FITS.",
        )
