"""A trained model as an immutable, pickle-free folder."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from safetensors.torch import load, save
from torch import Tensor

from gcensor_core.answers.decision import Cut
from gcensor_core.answers.verdict import Verdict
from gcensor_core.base.files import read_sealed, write_sealed
from gcensor_core.data.features import FeatureTransform
from gcensor_core.data.features.edges import EdgeTransform
from gcensor_core.data.graph import Folder, load_array
from gcensor_core.evaluation.metrics import Metrics
from gcensor_core.spec.spec import Spec
from gcensor_core.spec.stored import from_format_1

if TYPE_CHECKING:
    from gcensor_core.serving.origin import Origin

FORMAT = 2
Weights = dict[str, Tensor]


@dataclass(frozen=True)
class FitState:
    epoch: int = 0  # the last that ran
    best_epoch: int = 0
    best: Metrics = field(default_factory=dict)  # on validation nodes, in that epoch


@dataclass(frozen=True, eq=False)
class Bundle:
    """Weights on one graph: what a `Predictor` needs beside that graph."""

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
    verdict: Verdict | None = None  # on its explanations; format 1 has none
    cut: Cut | None = None  # the operating point, which overrules the above for its class
    unmet_goal: str | None = None  # why there is no cut, although the spec has a decision
    origin: "Origin | None" = field(default=None, repr=False)  # once it is on another graph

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
            "cut": self.cut and self.cut.model_dump(mode="json"),
            "verdict": self.verdict and self.verdict.model_dump(mode="json"),
            "unmet_goal": self.unmet_goal,
            "applied": self.origin is not None,
            "edges": self.edge_transform and self.edge_transform.model_dump(mode="json"),
            "transform": self.transform and self.transform.model_dump(mode="json"),
        }
        with write_sealed(Path(folder), "bundle", FORMAT, manifest) as scratch:
            (scratch / "weights.safetensors").write_bytes(save(self.weights))
            np.save(scratch / "split.npy", self.split, allow_pickle=False)
            if self.origin is not None:
                self.origin.save(scratch)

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
        origin = None
        if manifest.get("applied"):
            from gcensor_core.serving.origin import Origin  # which imports Arrow

            origin = Origin.load(folder)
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
            cut=Cut.model_validate(manifest["cut"]) if manifest.get("cut") else None,
            verdict=Verdict(**manifest["verdict"]) if manifest.get("verdict") else None,
            unmet_goal=manifest.get("unmet_goal"),
            origin=origin,
        )
