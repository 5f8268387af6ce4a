"""Specs that an earlier version stored, which lack the settings that were added since."""

import copy
from typing import Any

# For each setting that format 1 lacks, the value that does what format 1 did.
FORMAT_1 = {
    "split.stratify": False,
    "inputs.scale": False,
    "inputs.edges": False,
    "inputs.labels": False,
    "train.average": False,
    "train.step_fanout": None,
    "method.scorer": "learned",
}


def lacking_in_format_1(method: str) -> dict[str, Any]:
    """`FORMAT_1`, less the settings of other methods."""
    return {k: v for k, v in FORMAT_1.items() if method == "gcensor" or k != "method.scorer"}


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """The data of a spec from a bundle or a job file of format 1, in today's format."""
    spec = copy.deepcopy(stored)
    for key, value in lacking_in_format_1(spec.get("method", {}).get("name", "gcensor")).items():
        section, name = key.split(".")
        if spec.setdefault(section, {}) is not None:
            spec[section].setdefault(name, value)
    return spec
