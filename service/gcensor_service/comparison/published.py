"""The papers' figures for a cell, looked up in published.yaml."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel

from gcensor_core.spec.resources import FailureKind
from gcensor_service.base.schemas import Published
from gcensor_service.comparison.entries import Entry, as_text, within

Conditions = dict[str, Any]  # by dotted setting: its value, or a list of those that will do
FAILURES: dict[str, FailureKind] = {"OOM": "out_of_memory", "TLE": "out_of_time"}


class Row(BaseModel, frozen=True, extra="forbid"):
    when: Conditions
    figures: str
    metric: str | None = None


class Publication(BaseModel, frozen=True, extra="forbid"):
    name: str
    metric: str
    unit: float
    caveat: str
    when: Conditions
    stated: Conditions
    columns: list[Conditions]
    rows: list[Row]


@cache
def publications() -> list[Publication]:
    text = files(__package__).joinpath("published.yaml").read_text(encoding="utf-8")
    return [Publication.model_validate(publication) for publication in yaml.safe_load(text)]


def published(entry: Entry, metric: str) -> list[Published]:
    """An upload is pinned as `name/version`, so it never matches a benchmark of its name."""
    return [
        _parse(text, publication, entry)
        for publication in publications()
        if _holds(publication.when, entry)
        for row in publication.rows
        if (row.metric or publication.metric) == metric and _holds(row.when, entry)
        for column, text in zip(publication.columns, row.figures.split(), strict=True)
        if _holds(column, entry)
    ]


def _holds(conditions: Conditions, entry: Entry) -> bool:
    return all(entry.settings.get(key, ...) in _any_of(v) for key, v in conditions.items())


def _any_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _parse(text: str, publication: Publication, entry: Entry) -> Published:
    numbers = [] if text in FAILURES else text.split("±")
    mean, std, *_ = [*(round(float(n) * publication.unit, 6) for n in numbers), None, None]
    return Published(
        source=publication.name,
        mean=mean,
        std=std,
        failure=FAILURES.get(text),
        caveat=publication.caveat,
        differences=list(_differences(publication, entry)),
    )


def _differences(publication: Publication, entry: Entry) -> Iterator[str]:
    for key, stated in publication.stated.items():
        there = as_text(_any_of(stated)[0])
        if within(key, entry.searched):
            yield f"{key} is searched here and {there} there"
        elif key in entry.settings and entry.settings[key] not in _any_of(stated):
            yield f"{key} is {as_text(entry.settings[key])} here and {there} there"
