"""A comparison as GitHub's Markdown."""

import re
from collections.abc import Iterable

from gcensor_service.base.schemas import ComparedResults
from gcensor_service.comparison.tables import Bold, TextTable, tables

# Markup, HTML, formulas and bare links. An underscore inside a word marks nothing up.
SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def to_markdown(results: ComparedResults) -> str:
    return "\n\n".join(map(_table, tables(results))) + "\n"


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", re.sub(r"[\s\x00-\x1f\x7f]+", " ", text))


def _table(table: TextTable) -> str:
    rule = "|" + "---|" * table.names + "--:|" * (len(table.header) - table.names)
    lines = [_row(table.header), rule, *(_row(row) for block in table.blocks for row in block)]
    return "\n\n".join([f"### {escape(table.title)}", "\n".join(lines), *map(escape, table.notes)])


def _row(texts: Iterable[str]) -> str:
    cells = (f"**{escape(text)}**" if isinstance(text, Bold) else escape(text) for text in texts)
    return f"| {' | '.join(cells)} |"
