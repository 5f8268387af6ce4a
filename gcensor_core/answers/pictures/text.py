"""Users' text, made safe to show and short enough to fit."""

import re
from collections.abc import Iterable
from unicodedata import east_asian_width

# What XML cannot hold, what steers a terminal, and what reorders the text that follows it.
UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
BACKTICKED = re.compile(r"`([^`]+)`")
WORD = re.compile(r"(?:`[^`]{1,60}`|[^ ])+")  # a name in backticks stays on one line
SHORT_PATH = 12
LONGEST = 200  # characters, wherever a text is for reading


def showable(text: str) -> str:
    """With each control character written as its escape."""
    return UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def code_parts(sentence: str) -> list[tuple[str, bool]]:
    """Its pieces in order, each with whether it stood in backticks, as names in warnings do."""
    return [(part, bool(i % 2)) for i, part in enumerate(BACKTICKED.split(sentence)) if part]


def without_backticks(sentence: str) -> str:
    return "".join(part for part, _ in code_parts(sentence))


def shortened(text: str, length: int = LONGEST) -> str:
    """Cut in the middle, as long ids tend to differ at one of their ends."""
    if len(text) <= length:
        return text
    tail = (length - 1) // 2
    return f"{text[: length - 1 - tail]}…{text[len(text) - tail :]}"


def short_names(classes: Iterable[str]) -> dict[str, str]:
    """Without a path that they all start with, which would crowd out what tells them apart."""
    names = list(classes)
    path = names[0][: names[0].rfind("/") + 1]
    while not all(name.startswith(path) for name in names):
        path = path[: path.rfind("/", 0, -1) + 1]
    return {name: f"…/{name[len(path) :]}" if len(path) > SHORT_PATH else name for name in names}


def width(text: str, size: float) -> float:
    """In pixels. A generous guess, as the reader's font is unknown."""
    return size * sum(map(_ems, text))


def fitted(text: str, size: float, room: float) -> str:
    text = showable(shortened(text))
    length = len(text)
    while length > 1 and width(shortened(text, length), size) > room:
        length -= 1
    return shortened(text, length)


def wrapped(sentences: Iterable[str], size: float, room: float) -> list[str]:
    lines: list[str] = []
    for sentence in sentences:
        first, *words = (fitted(word, size, room) for word in WORD.findall(sentence) or [""])
        lines.append(first)
        for word in words:
            if width(f"{lines[-1]} {word}", size) <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    return lines


def _ems(mark: str) -> float:
    if mark in "MWmw@%…" or east_asian_width(mark) in "WF":
        return 1
    return 0.33 if mark in " .,:;'|!/()fijlrtI" else 0.72 if mark.isupper() else 0.58
