"""Keys that MLflow accepts, for names that may hold any class.

It refuses most punctuation, and whatever is no normal path. A name that must be changed gets a
hash of its own text, so that no two names share a key.
"""

import re
import zlib


def metric_key(name: str) -> str:
    """In `recall/<class>` or `val/recall/<class>`, the class may hold slashes too."""
    *kind, label = name.split("/", 2 if name.startswith("val/") else 1)
    return "/".join(_plain(part, r"[^\w -]", 100) for part in (*kind, label))


def param_key(name: str) -> str:
    """For a dotted setting, such as `grid.train.class_weights.<class>`."""
    return _plain(name, r"[^\w. -]", 200)


def _plain(text: str, refused: str, longest: int) -> str:
    plain = re.sub(refused, "_", text)[:longest]
    return plain if text and plain == text else f"{plain}-{zlib.crc32(text.encode()):08x}"
