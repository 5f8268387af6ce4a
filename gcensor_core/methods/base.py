"""What the training loop and the predictor need of a method."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch.nn.functional as F
from pydantic import model_validator
from torch import Tensor, nn

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.ego.batch import EgoBatch, Loader
from gcensor_core.ego.edges import UndirectedEdges
from gcensor_core.inference.inference import EdgeScores, Inference
from gcensor_core.kernels.devices import send
from gcensor_core.nn.classifier import Classifier
from gcensor_core.nn.encoder import Encoder, Sizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.optimiser import AdamW, Optimiser

Protocol = Literal["joint", "linear_probe"]
Defaults = dict[str, dict[str, Any]]  # settings by section: `inputs`, `encoder` and `train`
MOST_SHARED = 0.125  # of the known labels, among the egos of a shared batch

# As the papers of that protocol train: a GCN without dropout, on the whole graph at once.
PROBE_DEFAULTS: Defaults = {
    "inputs": {"edges": False, "labels": False},
    "encoder": {
        "name": "gcn",
        "hidden": 256,
        "activation": "prelu",
        "dropout": 0.0,
        "input_dropout": 0.0,
    },
    "train": {
        "epochs": 100,
        "batch_size": 16384,
        "fanout": None,
        "lr": 0.001,
        "weight_decay": 1e-5,
    },
}


class MethodConfig(Config):
    protocols: ClassVar[tuple[Protocol, ...]] = ("joint",)  # those that the method offers
    probe_defaults: ClassVar[Defaults] = {}  # its changes to PROBE_DEFAULTS
    dense_gradients: ClassVar[bool] = True  # which several workers need

    name: str
    protocol: Protocol = "joint"
    """`joint` trains on labels. `linear_probe` trains without, then fits a linear classifier."""

    @property
    def probing(self) -> bool:
        return self.protocol == "linear_probe"

    @property
    def transductive(self) -> bool:
        """Whether the model stores a vector for each node, and so cannot score a new one."""
        return False

    def defaults(self, section: str) -> dict[str, Any]:
        """What takes the place of a section's own defaults."""
        return (
            PROBE_DEFAULTS[section] | self.probe_defaults.get(section, {}) if self.probing else {}
        )

    @model_validator(mode="after")
    def _check_protocol(self) -> Self:
        if self.protocol not in self.protocols:
            raise InputError("protocol", f"{self.name} has only {self.protocols[0]!r}. Use that.")
        return self


class ProbeConfig(MethodConfig):
    """For a method that has `linear_probe` alone."""

    protocols = ("linear_probe",)
    protocol: Protocol = "linear_probe"


@dataclass(frozen=True)
class Loss:
    total: Tensor  # what is minimised
    terms: dict[str, Tensor] = field(default_factory=dict)  # its unweighted parts
    stats: dict[str, Tensor] = field(default_factory=dict)  # other figures worth a curve


class Method(nn.Module):
    """An encoder and a loss. It knows nothing of loops, files or logging."""

    Config: ClassVar[type[MethodConfig]] = MethodConfig
    disjoint: ClassVar[bool] = False  # whether `loss` needs an ego-graph of its own for each ego
    uses_edges: ClassVar[bool] = True  # in serving
    predicts_on_positive: bool = False
    class_weights: Tensor | None = None  # [classes]
    graph: Graph  # in training only

    def __init__(self, config: MethodConfig, encoder: EncoderConfig, sizes: Sizes) -> None:
        super().__init__()
        self.config = config
        self.encoder = self.make_encoder(encoder, sizes)
        self.encoder.unit_length = config.probing and self.learns

    @classmethod
    def build(cls, config: MethodConfig, encoder: EncoderConfig, sizes: Sizes) -> "Method":
        """Override it where the settings decide the class."""
        return cls(config, encoder, sizes)

    @property
    def learns(self) -> bool:
        """Whether it has any parameter besides its linear classifier."""
        return any(not name.startswith("encoder.classify.") for name, _ in self.named_parameters())

    @cached_property
    def _labelled(self) -> int:
        return int((self.graph.y != UNLABELLED).sum())

    def make_encoder(self, config: EncoderConfig, sizes: Sizes) -> Classifier:
        return Encoder(config, sizes)

    def make_optimiser(self, lr: float, weight_decay: float) -> Optimiser:
        return AdamW(self.parameters(), lr, weight_decay)

    def prepare(self, graph: Graph) -> None:
        """Derive what training needs of the graph, which has no labels but the training nodes'."""
        self.graph = graph

    def refresh(self, inference: Inference, egos: np.ndarray) -> None:
        """Derive from the weights what serving and the next epoch need; `egos` are typical nodes.

        Called before the first epoch and before each validation. It must depend on the parameters
        alone, or a resumed fit would differ.
        """

    def finish(self, inference: Inference, nodes: np.ndarray, edges_matter: bool) -> None:
        """Once the weights are final, set what else serving needs, from these validation nodes."""

    def step(self, loader: Loader, egos: np.ndarray, rng: np.random.Generator) -> Loss:
        """Sample around `egos`, and give the loss. Override it to choose the nodes as well."""
        return self.loss(*self.draw(loader, egos, rng))

    def draw(
        self, loader: Loader, egos: np.ndarray, rng: np.random.Generator
    ) -> tuple[EgoBatch, Tensor]:
        """What `loss` takes. It reads no weight, so it can run during the previous step."""
        # Egos that share a batch hide their labels from each other, which must leave enough.
        crowded = loader.known_labels is not None and len(egos) > MOST_SHARED * self._labelled
        batch = loader.reseeded(rng).batch(egos, disjoint=self.disjoint or crowded)
        return batch, send(loader.graph.y[egos], loader.device)

    def loss(self, batch: EgoBatch, y: Tensor) -> Loss:
        """`y` has the egos' labels, or -1 under `linear_probe`."""
        raise NotImplementedError

    def risks(self, log_probabilities: Tensor, y: Tensor) -> Tensor:
        """[egos] the NLL of each label, times the weight of its class."""
        return F.nll_loss(log_probabilities, y, self.class_weights, reduction="none")

    def risk(self, log_probabilities: Tensor, y: Tensor) -> Tensor:
        if self.class_weights is None:
            return F.nll_loss(log_probabilities, y)
        return self.risks(log_probabilities, y).mean()

    def served_scores(self, batch: EgoBatch, inference: Inference) -> Tensor | None:
        """The logit of theta for each directed edge of a disjoint batch; None without a scorer."""
        return None

    def score_edges(self, edges: UndirectedEdges, inference: Inference) -> EdgeScores:
        """By default an edge's probability is theta, averaged over its directions."""
        scores = self.served_scores(edges.batch, inference)
        return EdgeScores(None if scores is None else edges.mean(scores.sigmoid()))

    def served_view(self, edges: UndirectedEdges, inference: Inference) -> np.ndarray:
        """Flags on the positive view. Override it where they cost less than the probabilities."""
        return inference.served_edges(edges, inference.edge_probabilities(edges))
