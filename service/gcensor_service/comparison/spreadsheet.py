"""A comparison as CSV: one row for each cell, with unrounded numbers."""

import csv
import io
import re

from gcensor_service.base.formulas import FORMULA, NUMBER
from gcensor_service.base.schemas import ComparedResults, Standing
from gcensor_service.comparison import wording
from gcensor_service.comparison.entries import as_text


def to_csv(results: ComparedResults) -> str:
    rows = [_row(standing, results) for standing in results.comparison.standings]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue()


def _row(standing: Standing, results: ComparedResults) -> dict[str, object]:
    cell, score, gap = results.cells[standing.cell], standing.score, standing.difference
    low, high = (gap and gap.interval) or (None, None)
    seconds, memory, on_gpu = map(
        cell.cost.get, ("seconds_per_epoch", "peak_memory_gb", "peak_gpu_memory_gb")
    )
    paper = next(iter(standing.published), None)
    shift = next((s for s in results.comparison.shifts if standing.cell in s.cells), None)
    return {
        **standing.model_dump(include={"cell", "protocol", "split", "dataset", "encoder"}),
        "method": standing.label,
        "params": as_text(cell.params),
        "state": cell.state,
        "failure": cell.failure,
        "seeds": len(cell.seeds),
        "metric": results.comparison.metric,
        "mean": score and score.mean,
        "std": score.std if score and len(score.values) > 1 else None,
        "rank": standing.rank,
        "tied": standing.rank and standing.tied,
        "baseline_cell": gap and gap.baseline,
        "pairs": gap and gap.pairs,
        "difference": gap and gap.mean,
        "difference_low": low,
        "difference_high": high,
        "difference_tie": gap and gap.tie,
        "seconds_per_epoch": seconds and seconds.mean,
        "peak_memory_gb": memory and max(memory.values),
        "peak_gpu_memory_gb": on_gpu and max(on_gpu.values),
        "published": paper and (paper.failure or paper.mean),
        "published_std": paper and paper.std,
        "published_note": paper and wording.caveat(paper),
        "shift_change": shift and shift.change,
        "shift_gain": shift and shift.gains.get(standing.label),
        "class_mix": shift and as_text([split.model_dump() for split in cell.splits]),
        "model": cell.model,
        "error": cell.error,
    }


def _inert(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a text."""
    runs = isinstance(value, str) and re.match(FORMULA, value) and not re.match(NUMBER, value)
    return f"'{value}" if runs else value
