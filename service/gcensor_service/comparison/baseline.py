"""Which cell each cell is compared with."""

from collections.abc import Sequence

from gcensor_core.base.config import flatten
from gcensor_core.base.errors import InputError, suggest
from gcensor_service.comparison.entries import Entry


def counterparts(entries: Sequence[Entry], baseline: str) -> dict[Entry, Entry]:
    """For each cell that has one in its group. `baseline` is a method, or a cell's number."""
    numbered = {str(entry.index): entry for entry in entries}
    if chosen := numbered.get(baseline):
        row = {
            e.group: e for e in entries if (e.encoder, e.label) == (chosen.encoder, chosen.label)
        }
        return {entry: row[entry.group] for entry in entries if entry.group in row}
    named = [entry for entry in entries if entry.method == baseline]
    if not named:
        methods = suggest(baseline, dict.fromkeys(entry.method for entry in entries))
        cure = f"{methods} Or give a cell's number, from 0 to {len(entries) - 1}."
        raise InputError("baseline", f"No cell has the method {baseline!r}. {cure}")
    found = {}
    for entry in entries:
        if alike := [e for e in named if e.group == entry.group and e.setup == entry.setup]:
            found[entry] = _plainest(alike)
    return found


def _plainest(variants: Sequence[Entry]) -> Entry:
    """Of one method's variants, the one with the fewest stated settings."""
    sizes = [len(flatten(entry.result.params)) for entry in variants]
    plainest = [entry for entry, size in zip(variants, sizes, strict=True) if size == min(sizes)]
    if len(plainest) > 1:
        listed = "; ".join(f"{entry.index} for {entry.label}" for entry in plainest)
        raise InputError("baseline", f"It fits several cells. Give one's number: {listed}.")
    return plainest[0]
