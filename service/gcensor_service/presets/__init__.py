"""Specs to start from. A file's first two lines are comments: its title, and what it is for."""

from functools import cache
from importlib.resources import files

from gcensor_service.base.schemas import Preset, Presets

NAMES = ("quick", "tuned", "compare", "rare-class", "shift")


@cache
def presets() -> Presets:
    return Presets(presets=[_read(name) for name in NAMES])


def _read(name: str) -> Preset:
    text = files(__name__).joinpath(f"{name}.yaml").read_text(encoding="utf-8")
    title, summary, spec = (part.removeprefix("# ") for part in text.split("\n", 2))
    return Preset(name=name, title=title, summary=summary, yaml=spec)
