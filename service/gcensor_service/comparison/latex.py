"""A comparison as LaTeX floats."""

import re
from collections.abc import Iterable, Iterator

from gcensor_service.base.schemas import ComparedResults
from gcensor_service.comparison.tables import Bold, TextTable, tables

PREAMBLE = r"% Needs \usepackage{booktabs,graphicx}"
ROWS_PER_FLOAT = 40  # a float cannot break across pages
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    # At the start of a row, these would be read as options of the line break before it.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "↑": r"$\uparrow$",
    }
)


def to_latex(results: ComparedResults) -> str:
    return "\n\n".join([PREAMBLE, *(f for t in tables(results) for f in _floats(t))]) + "\n"


def escape(text: str) -> str:
    escaped = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(ESCAPES)
    signed = re.sub(r"(?<![^ (])-(?=\d)", "$-$", escaped)
    return re.sub(r"-(?=-)", "-{}", signed)  # two hyphens would merge into a dash


def _floats(table: TextTable) -> Iterator[str]:
    rows = [(place == 0, row) for block in table.blocks for place, row in enumerate(block)]
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    for start in range(0, len(rows), ROWS_PER_FLOAT):
        body = []
        for place, (opens_block, row) in enumerate(rows[start : start + ROWS_PER_FLOAT]):
            body += [r"\midrule"] * (opens_block or not place) + [_row(row)]
        notes = table.notes if start + ROWS_PER_FLOAT >= len(rows) else []
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                r"\centering",
                rf"\caption{{{escape(table.title)}{' (continued)' * bool(start)}}}",
                SHRINK_TO_FIT,
                rf"\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                _row(table.header),
                *body,
                r"\bottomrule",
                r"\end{tabular}}",
                *(
                    rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {escape(n)}}}"
                    for n in notes
                ),
                r"\end{table}",
            ]
        )


def _row(texts: Iterable[str]) -> str:
    cells = (rf"\textbf{{{escape(t)}}}" if isinstance(t, Bold) else escape(t) for t in texts)
    return " & ".join(cells) + r" \\"
