"""Users' own text in a picture."""

START, END = 9, 14  # the characters that a long label keeps; many differ only at their ends


def plain(label: str) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    short = label if len(label) <= START + 1 + END else f"{label[:START]}…{label[-END:]}"
    return short.replace("$", r"\$")
