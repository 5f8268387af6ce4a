"""Nodes' reasons as flat columns, which are the same for every chunk of a batch job."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from gcensor_core.answers.reasons import Reasons, Value

LISTED = 5  # entries; the rest are summed
TEXT, NUMBER = pa.string(), pa.float32()
ENTRY = {"column": TEXT, "of": TEXT, "value": TEXT, "typical": TEXT, "contribution": NUMBER}
FIELDS = {
    "summary": TEXT,
    **{f"reason{n}_{name}": kind for n in range(1, LISTED + 1) for name, kind in ENTRY.items()},
    "other_contributions": NUMBER,
    "baseline": NUMBER,
    "log_odds": NUMBER,
    "counterfactual_edges": TEXT,
    "counterfactual_label": TEXT,
    "counterfactual_probability": NUMBER,
}


def reason_columns(reasons: Sequence[Reasons]) -> dict[str, pa.Array]:
    rows = list(map(_row, reasons))
    return {name: pa.array([row.get(name) for row in rows], kind) for name, kind in FIELDS.items()}


def _row(reasons: Reasons) -> dict[str, Any]:
    row = reasons.model_dump(include={"summary", "baseline", "log_odds"})
    for place, entry in enumerate(reasons.columns[:LISTED], 1):
        cells = entry.model_dump() | {"value": _text(entry.value), "typical": _text(entry.typical)}
        row |= {f"reason{place}_{name}": cells[name] for name in ENTRY}
    row["other_contributions"] = sum(entry.contribution for entry in reasons.columns[LISTED:])
    if found := reasons.counterfactual:
        answer = found.prediction
        row["counterfactual_edges"] = json.dumps(found.edges, ensure_ascii=False)
        row["counterfactual_label"] = answer.label
        row["counterfactual_probability"] = answer.probabilities[answer.label]
    return row


def _text(value: Value) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
