"""Changing one dotted setting in a spec that is still plain data."""

import copy
from typing import Any

from gcensor_core.base.errors import InputError

# The sections whose own keys may hold dots: they are dotted settings, or the names of classes.
DEPTHS = {"grid.": 1, "search.space.": 2, "search.space_by_method.": 3, "train.class_weights.": 2}


def set_value(data: dict[str, Any], key: str, value: Any) -> None:
    *sections, last = _path(key)
    for section in sections:
        if data.get(section) is None:
            data[section] = {}
        data = data[section]
        if not isinstance(data, dict):
            raise InputError(key, f"{section!r} is a single value. Set it as a whole.")
    data[last] = copy.deepcopy(value)


def _path(key: str) -> list[str]:
    for prefix, depth in DEPTHS.items():
        if key.startswith(prefix):
            return key.split(".", depth)
    return key.split(".")
