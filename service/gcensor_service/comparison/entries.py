"""A job's cells with their names, and the groups within which they may be compared."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from gcensor_core.base.config import flatten
from gcensor_service.base.schemas import CellResult, Summary

NAMED_ELSEWHERE = ("dataset", "split", "method.name", "method.protocol", "encoder.name")


class PlannedCell(BaseModel, frozen=True):
    spec: dict[str, Any]
    space: dict[str, Any]


class Outline(BaseModel, frozen=True):
    """A stored plan as plain data, so that results outlive a plugin that their spec names."""

    cells: list[PlannedCell]


@dataclass(frozen=True)
class Group:
    """Only the cells of one group share a ranking or a difference."""

    protocol: str
    split: str
    dataset: str


@dataclass(frozen=True, eq=False)
class Entry:
    index: int
    result: CellResult
    settings: dict[str, Any]  # dotted; without those that a search chose
    searched: tuple[str, ...]
    group: Group
    encoder: str | None  # only where the grid varies it
    label: str  # with `encoder`, unique in its group

    @property
    def method(self) -> str:
        return self.settings["method.name"]

    @property
    def setup(self) -> dict[str, Any]:
        """Its place in the grid, whichever the method."""
        params = self.result.params
        return {key: params[key] for key in params if key not in ("method", "method.name")}

    def score(self, metric: str) -> Summary | None:
        return self.result.test.get(metric) or self.result.cost.get(metric)

    def by_run(self, metric: str) -> dict[tuple[int, str | None], float]:
        """Its values by seed and split fingerprint."""
        score, drawn = self.score(metric), _fingerprints(self.result)
        runs = [(seed, drawn.get(seed)) for seed in self.result.seeds]
        return dict(zip(runs, score.values, strict=True)) if score else {}


def make_entries(outline: Outline, results: Sequence[CellResult]) -> list[Entry]:
    stated = [flatten(result.params) for result in results]
    varied = {k for own in stated for k in own if any(o.get(k, ...) != own[k] for o in stated)}
    entries, draws = [], _SplitGroups()
    seen: Counter[tuple[object, ...]] = Counter()
    for index, (cell, result, own) in enumerate(zip(outline.cells, results, stated, strict=True)):
        spec = flatten(cell.spec)
        split = _split_name(cell.spec["split"])
        protocol = "searched" if "method.protocol" in cell.space else spec.get("method.protocol")
        group = draws.group_of(protocol or "joint", split, spec["dataset"], result)
        encoder = spec["encoder.name"] if "encoder.name" in varied else None
        rest = {k: v for k, v in own.items() if k in varied and not within(k, NAMED_ELSEWHERE)}
        label = spec["method.name"] + (f" ({describe(rest)})" if rest else "")
        seen[group, encoder, label] += 1
        if (count := seen[group, encoder, label]) > 1:
            label += f" #{count}"
        searched = tuple(cell.space)
        settings = {key: value for key, value in spec.items() if not within(key, searched)}
        entries.append(Entry(index, result, settings, searched, group, encoder, label))
    return entries


def within(key: str, sections: Sequence[str]) -> bool:
    """Whether a dotted key is one of `sections`, or lies inside one."""
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


def describe(settings: dict[str, Any]) -> str:
    return ", ".join(f"{k.removeprefix('method.')}={as_text(v)}" for k, v in settings.items())


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class _SplitGroups:
    """Separates cells whose equal split settings gave different nodes, as clustering may."""

    known: dict[Group, list[dict[int, str]]] = field(default_factory=dict)

    def group_of(self, protocol: str, split: str, dataset: str, result: CellResult) -> Group:
        own, draws = (
            _fingerprints(result),
            self.known.setdefault(Group(protocol, split, dataset), []),
        )
        agree = (all(draw.get(seed, own[seed]) == own[seed] for seed in own) for draw in draws)
        number = next((n for n, same in enumerate(agree) if same), len(draws))
        if number == len(draws):
            draws.append({})
        draws[number] |= own
        return Group(protocol, f"{split}, draw {number + 1}" if number else split, dataset)


def _fingerprints(result: CellResult) -> dict[int, str]:
    return {seed: split.fingerprint for split in result.splits for seed in split.seeds}


def _split_name(split: dict[str, Any]) -> str:
    """It holds every setting that counts for its kind, and no other."""
    kind, train, val = split["kind"], 100 * split["train"], 100 * split["val"]
    shares = f"{kind} {train:g}/{val:g}/{100 - train - val:g}"
    name = {"given": "stored", "cluster": f"cluster {train:g}:{val:g}"}.get(kind, shares)
    if kind == "time":
        return f"{name} split"
    return f"{name} split " + (
        "for each seed" if split["seed"] == "per_seed" else str(split["seed"])
    )
