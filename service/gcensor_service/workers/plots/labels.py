"""Users' own text in a picture."""

LONGEST_LABEL = 24


def plain(label: str) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    short = label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
    return short.replace("$", r"\$")
