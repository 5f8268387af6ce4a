"""The state of a fit between two epochs, as one safetensors file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from gcensor_core.base.config import flatten
from gcensor_core.base.errors import FormatError, InputError
from gcensor_core.base.files import check_format, staged
from gcensor_core.data.graph import Graph
from gcensor_core.nn.optimiser import Optimiser
from gcensor_core.serving.bundle import FitState, Weights
from gcensor_core.spec.spec import Spec
from gcensor_core.spec.stored import lacking_in_format_1

FORMAT = 2


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Get one from `epoch.checkpoint()` in `on_epoch`, and hand it to `fit` as `resume`."""

    settings: dict[str, Any]  # what must not change on resuming
    progress: FitState
    tensors: Weights  # under now/, average/, best/ and optimiser/<parameter>/

    @classmethod
    def capture(
        cls,
        spec: Spec,
        graph: Graph,
        progress: FitState,
        method: nn.Module,
        optimiser: Optimiser,
        average: nn.Module,
        best: Weights,
    ) -> Self:
        groups = {"now": method.state_dict(), "average": average.state_dict(), "best": best}
        groups |= {f"optimiser/{i}": state for i, state in optimiser.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": torch.as_tensor(tensor).to("cpu", copy=True)
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        return cls(_settings(spec, graph), progress, tensors)

    def restore(
        self, spec: Spec, graph: Graph, method: nn.Module, optimiser: Optimiser, average: nn.Module
    ) -> tuple[FitState, Weights]:
        """Load the method and the optimiser; return the progress and the best weights."""
        settings = _settings(spec, graph)
        for key, value in self.settings.items():
            if settings.get(key) != value:
                raise InputError(
                    key,
                    f"The checkpoint was made with {value!r}, not {settings.get(key)!r}. "
                    "Change it back, or start without the checkpoint.",
                )
        groups: dict[str, dict[str, Any]] = {}
        for key, tensor in self.tensors.items():
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        method.load_state_dict(groups.pop("now"))
        average.load_state_dict(groups.pop("average", {}))
        best = groups.pop("best", {})
        state = {int(group.partition("/")[2]): members for group, members in groups.items()}
        for members in state.values():
            if "step" in members and not members["step"].is_floating_point():
                members["step"] = int(members["step"])  # SparseAdam counts in Python
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return self.progress, best

    def save(self, path: str | Path) -> None:
        header = {"kind": "checkpoint", "format": FORMAT, "settings": self.settings}
        metadata = {"gcensor": json.dumps(header | {"progress": asdict(self.progress)})}
        with staged(Path(path)) as scratch:
            scratch.write_bytes(save(self.tensors, metadata))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_bytes(Path(path).read_bytes(), path)

    @classmethod
    def from_bytes(cls, content: bytes, path: str | Path) -> Self:
        try:
            # safetensors gives the metadata only of a file. It is in the JSON after the length.
            index = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            header = json.loads(index["__metadata__"]["gcensor"])
            check_format(header, "checkpoint", FORMAT, Path(path))
            settings = header["settings"]
            if header["format"] == 1:
                settings = lacking_in_format_1(settings["method.name"]) | settings
            return cls(settings, FitState(**header["progress"]), load(content))
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise FormatError(f"{path} is not a whole checkpoint. Start without it.") from error


def _settings(spec: Spec, graph: Graph) -> dict[str, Any]:
    """A resumed fit may run for longer or elsewhere, and may differ in nothing else."""
    free: dict[str, Any] = {"name": True, "resources": True, "train": {"epochs", "patience"}}
    return flatten(spec.model_dump(mode="json", exclude=free)) | {"dataset": graph.fingerprint}
