"""Job files that an earlier version stored, in today's format."""

from typing import Any

from gcensor_core.spec.stored import from_format_1


def upgraded(kind: str, format: int, content: dict[str, Any]) -> dict[str, Any]:
    """Format 2 added settings to specs, and a metric to plans.

    Its other new fields have defaults that say what format 1 meant.
    """
    if format == 1 and kind == "plan":
        return content | {
            "spec": from_format_1(content["spec"]),
            "cells": [cell | {"spec": from_format_1(cell["spec"])} for cell in content["cells"]],
            "metric": (content["spec"]["search"] or {}).get("metric", "accuracy"),
        }
    if format == 1 and kind == "fit":
        task = content["task"]
        return content | {"task": task | {"spec": from_format_1(task["spec"])}}
    return content
