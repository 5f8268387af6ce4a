"""Which of a graph's tables each column that an option names is in."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.sources.options import ReadOptions
from gcensor_core.sources.reading.sheet import Sheet

OF_NODES = ("id_column", "label_column", "split_column", "time_column")
OF_EDGES = ("source_column", "target_column", "edge_type_column", "edge_time_column")
OF_BOTH = tuple(name for name in ReadOptions.model_fields if name.endswith("_columns"))


def shared_out(sheets: Sequence[Sheet], options: Sequence[str]) -> list[Sheet]:
    """The sheets, each with only its own columns in these options.

    A name is for every table that has it, unless it starts with `nodes.`, `edges.` or a type.
    """
    own: list[dict[str, str | None]] = [{} for _ in sheets]
    for option in options:
        wanted = getattr(sheets[0].file.options, option)
        if wanted is None or not wanted.strip():
            continue
        whole = any(fold(wanted) in map(fold, sheet.names) for sheet in sheets)
        parts = [wanted] if whole else [part.strip() for part in wanted.split(",") if part.strip()]
        homes = [_homes(sheets, part, option) for part in parts]
        for place, sheet in enumerate(sheets):
            names = [home[place] for home in homes if place in home]
            if len(names) > 1 and option not in OF_BOTH:
                example = f"{sheet.file.type or sheet.item + 's'}.{names[0]}"
                raise InputError(
                    option,
                    f"It names {len(names)} columns of {sheet.file.name}. Name one for each table, "
                    f"as in {quoted(example)}.",
                )
            own[place][option] = ",".join(names) or None
    return [
        replace(sheet, file=replace(sheet.file, options=sheet.file.options.model_copy(update=mine)))
        for sheet, mine in zip(sheets, own, strict=True)
    ]


def _homes(sheets: Sequence[Sheet], part: str, option: str) -> dict[int, str]:
    """By the place of each sheet that has the column, what that sheet calls it."""
    scope, dot, rest = part.partition(".")
    tables = list(enumerate(sheets))
    scoped = {p: s for p, s in tables if dot and fold(scope) in (s.item + "s", fold(s.file.type))}
    if scoped and not any(fold(part) in map(fold, sheet.names) for sheet in sheets):
        part, tables = rest, list(scoped.items())
    declined = option not in OF_BOTH and fold(part) == "none"
    if part.isdecimal() or declined:  # a bare position is in the nodes, where both could be meant
        return {place: part for place, sheet in tables if sheet.item == tables[0][1].item}
    homes = {place: part for place, sheet in tables if sheet.has(part)}
    if not homes:
        near = [s for _, s in tables if difflib.get_close_matches(part[:100], s.names[:2000], 1)]
        [*near, tables[0][1]][0].find(part, option)  # refuses it
    return homes
