"""From a spec's `grid` and `search` to its result cells, with every value checked up front."""

import itertools
import math
from typing import Any

from pydantic import BaseModel, JsonValue

from gcensor_core.base.config import MAX_NESTING
from gcensor_core.base.errors import InputError
from gcensor_core.spec.search import DEFAULT_SPACE, Space
from gcensor_core.spec.spec import Spec

MAX_CELLS = 1000
MAX_CHOICES = 256  # in one cell's search: each is validated
GRID_SECTIONS = ("dataset", "split", "inputs", "encoder", "method", "train")
# Not the split or the dataset: a search over those would validate on test nodes.
SEARCH_SECTIONS = ("inputs", "encoder", "method", "train")
MONITOR_FOR = {"calibration_error": "loss", "hold": None, "flip": None}


class Cell(BaseModel, frozen=True):
    params: dict[str, JsonValue]  # its place in the grid
    spec: Spec  # with those values, and with no grid or search
    space: Space  # what to search; empty for no search
    chosen: dict[str, JsonValue] = {}  # the settings that were left to gcensor, once settled
    stated: dict[str, Any] | None = None  # the others, which a stored `spec` cannot tell from them


def expand(spec: Spec) -> list[Cell]:
    for key in spec.grid:
        _require_section(f"grid.{key}", key, GRID_SECTIONS)
    count = math.prod(map(len, spec.grid.values()))
    if count > MAX_CELLS:
        raise InputError("grid", f"It has {count} cells. Split it into jobs of up to {MAX_CELLS}.")
    base = spec.with_values({"grid": {}, "search": None})
    if spec.search is not None and "metric" in spec.search.model_fields_set:
        monitor = MONITOR_FOR.get(spec.search.metric, spec.search.metric)
        if monitor and "monitor" not in spec.train.model_fields_set:
            base = base.with_values({"train.monitor": monitor})
    cells = []
    for values in itertools.product(*spec.grid.values()):
        params = dict(zip(spec.grid, values, strict=True))
        try:
            cell = base.with_values(params)
        except InputError as error:
            field = next((f"grid.{key}" for key in params if _overlap(error.field, key)), "grid")
            raise InputError(field, f"In the cell {params}, {error}") from None
        cells.append(Cell(params=params, spec=cell, space=_space(spec, cell)))
    return cells


def _space(spec: Spec, cell: Spec) -> Space:
    search, method = spec.search, cell.method.name
    if search is None:
        return {}
    own = search.space_by_method.get(method, {})
    space = (search.space or {k: v for k, v in DEFAULT_SPACE.items() if k not in spec.grid}) | own
    if not space:  # the other cells' trials would be an advantage
        raise InputError("search.space", f"It leaves {method} nothing to search. Add a setting.")
    if (count := sum(len(draws.choice or ()) for draws in space.values())) > MAX_CHOICES:
        cure = f"Keep up to {MAX_CHOICES}, or give ranges."
        raise InputError("search.space", f"It lists {count} values to choose from. {cure}")
    for key, distribution in space.items():
        field = f"search.space_by_method.{method}.{key}" if key in own else f"search.space.{key}"
        _require_section(field, key, SEARCH_SECTIONS)
        if key in spec.grid:
            raise InputError(field, "It is in the grid as well. Keep it in one of the two.")
        if key in ("method", "method.name"):
            raise InputError(field, "Methods are compared, not searched. Move it to the grid.")
        for value in distribution.probes():
            _require_valid(cell, field, key, value)
    return space


def _require_valid(cell: Spec, field: str, key: str, value: Any) -> None:
    try:
        cell.with_values({key: value})
    except InputError as error:
        message = f"The value {value!r} does not suit {cell.method.name}: {error}"
        if key.startswith("method.") and field.startswith("search.space."):
            message += " A setting of some methods only belongs in search.space_by_method."
        raise InputError(field, message) from None


def _require_section(field: str, key: str, sections: tuple[str, ...]) -> None:
    if key.partition(".")[0] not in sections:
        raise InputError(field, f"It cannot vary here. Use a setting of: {', '.join(sections)}.")
    if key.count(".") >= MAX_NESTING:
        raise InputError(field, f"It is nested more than {MAX_NESTING} levels deep. Flatten it.")


def _overlap(a: str, b: str) -> bool:
    """Whether one dotted key is the other, or lies inside it."""
    return f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.")
