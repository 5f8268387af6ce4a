"""What a bundle keeps of the graph that its weights were trained on, once it is on another."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gcensor_core.data.graph import Folder, load_array
from gcensor_core.data.histograms import Histogram
from gcensor_core.data.layout import Layout
from gcensor_core.serving.learnt import Learnt

ORIGIN_FILE, PREDICTIONS_FILE = "origin.json", "origin_predictions.npy"


@dataclass(frozen=True, eq=False)
class Origin:
    """It passes unchanged along any chain of applications, and so outlasts that graph."""

    dataset: str
    fingerprint: str
    nodes: int
    has_ids: bool
    layout: Layout
    learnt: Learnt
    histograms: tuple[Histogram, ...]  # in the order of `variables`
    predictions: np.ndarray  # [sampled nodes, classes] probabilities, without their ids

    def save(self, folder: Path) -> None:
        content = {name: getattr(self, name) for name in _PLAIN} | {
            "layout": self.layout.model_dump(mode="json"),
            "learnt": self.learnt._asdict(),
            "histograms": [h.model_dump(exclude_defaults=True) for h in self.histograms],
        }
        (folder / ORIGIN_FILE).write_text(json.dumps(content), encoding="utf-8")
        np.save(folder / PREDICTIONS_FILE, self.predictions, allow_pickle=False)

    @classmethod
    def load(cls, folder: Folder) -> Self:
        content = json.loads((folder / ORIGIN_FILE).read_bytes())
        return cls(
            **{name: content[name] for name in _PLAIN},
            layout=Layout.model_validate(content["layout"]),
            learnt=Learnt(*(tuple(content["learnt"][part]) for part in Learnt._fields)),
            histograms=tuple(map(Histogram.model_validate, content["histograms"])),
            predictions=load_array(folder / PREDICTIONS_FILE).copy(),
        )


_PLAIN = "dataset", "fingerprint", "nodes", "has_ids"
