"""What the API hands to a job's driver: the spec with everything resolved and pinned."""

from functools import cache

from pydantic import BaseModel

from gcensor_core.data.catalog import load_dataset
from gcensor_core.data.splits import default_split, make_split
from gcensor_core.folders import Folders
from gcensor_core.grid import Cell, expand
from gcensor_core.search import SearchConfig
from gcensor_core.spec import Spec
from gcensor_service.storage import Storage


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

    @property
    def search(self) -> SearchConfig:
        return self.spec.search or SearchConfig()

    @property
    def studies(self) -> list[Study]:
        studies = []
        for index, cell in enumerate(self.cells):
            split, seeds = cell.spec.split, self.spec.seeds
            redrawn = split is not None and split.kind != "given" and split.seed == "per_seed"
            for group in [(seed,) for seed in seeds] if redrawn else [seeds]:
                trials = self.search.trials if cell.space else 0
                studies.append(Study(cell=index, seeds=group, trials=trials))
        return studies


class Failure(BaseModel, frozen=True):
    """Why a driver gave up, in words for the user."""

    message: str


def make_plan(spec: Spec, folders: Folders, storage: Storage) -> Plan:
    """Check everything that can be checked without training, then pin the datasets."""
    graph_of = cache(lambda name: load_dataset(name, folders))
    cells = []
    for cell in expand(spec):
        graph = graph_of(cell.spec.dataset)
        split = cell.spec.split or default_split(graph)
        make_split(split, graph, spec.seeds[0])
        cells.append(
            cell.model_copy(update={"spec": cell.spec.model_copy(update={"split": split})})
        )
    names = dict.fromkeys(cell.spec.dataset for cell in cells)
    return Plan(
        name=spec.name or cells[0].spec.dataset,
        spec=spec,
        cells=cells,
        fingerprints={name: storage.pin(graph_of(name)) for name in names},
    )
