"""A trained model as an immutable, pickle-free folder."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from safetensors.torch import load, save
from torch import Tensor

from gcensor_core.base.files import read_sealed, write_sealed
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.graph import Folder, load_array
from gcensor_core.evaluation.metrics import Metrics
from gcensor_core.spec.spec import Spec
from gcensor_core.spec.stored import from_format_1

FORMAT = 2
Weights = dict[str, Tensor]


@dataclass(frozen=True)
class FitState:
    epoch: int = 0  # the last that ran
    best_epoch: int = 0
    best: Metrics = field(default_factory=dict)  # on validation nodes, in that epoch


@dataclass(frozen=True, eq=False)
class Bundle:
    """What `fit` returns, and what a `Predictor` needs beside the graph."""

    spec: Spec  # with every default filled in, and the one seed that was trained
    fingerprint: str  # of the graph
    classes: tuple[str, ...]
    progress: FitState
    temperature: float  # divides the served class scores
    transform: FeatureTransform | None = field(repr=False)  # from the graph's values to features
    weights: Weights = field(repr=False)
    split: np.ndarray = field(repr=False)
    offsets: tuple[float, ...] = ()  # added to each class's score after that, if there are any
    # The served label is the class with the greatest probability times its weight, if any.
    label_weights: tuple[float, ...] = ()
    chosen: dict[str, Any] = field(default_factory=dict)  # the settings that were left to gcensor
    edge_transform: EdgeTransform | None = field(default=None, repr=False)

    def save(self, folder: str | Path) -> None:
        manifest = {
            "spec": self.spec.model_dump(mode="json"),
            "fingerprint": self.fingerprint,
            "classes": self.classes,
            "progress": asdict(self.progress),
            "temperature": self.temperature,
            "offsets": self.offsets,
            "label_weights": self.label_weights,
            "chosen": self.chosen,
            "edges": self.edge_transform and self.edge_transform.model_dump(mode="json"),
            "transform": self.transform and self.transform.model_dump(mode="json"),
        }
        with write_sealed(Path(folder), "bundle", FORMAT, manifest) as scratch:
            (scratch / "weights.safetensors").write_bytes(save(self.weights))
            np.save(scratch / "split.npy", self.split, allow_pickle=False)

    @classmethod
    def load(cls, folder: str | Folder) -> Self:
        folder = Path(folder) if isinstance(folder, str) else folder
        manifest = read_sealed(cast(Path, folder), "bundle", FORMAT)
        if manifest["format"] == 1:
            added: dict[str, Any] = {
                "offsets": (),
                "label_weights": (),
                "chosen": {},
                "edges": None,
            }
            manifest |= added | {"spec": from_format_1(manifest["spec"])}
        return cls(
            Spec.parse(manifest["spec"]),
            manifest["fingerprint"],
            tuple(manifest["classes"]),
            FitState(**manifest["progress"]),
            manifest["temperature"],
            manifest["transform"] and FeatureTransform.model_validate(manifest["transform"]),
            load((folder / "weights.safetensors").read_bytes()),
            load_array(folder / "split.npy").copy(),
            tuple(manifest["offsets"]),
            tuple(manifest["label_weights"]),
            manifest["chosen"],
            manifest["edges"] and EdgeTransform.model_validate(manifest["edges"]),
        )
