"""What serving needs of a model: an embedding of each ego, and a linear classifier on it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gcensor_core.ego.batch import EgoBatch
from gcensor_core.evaluation.labelling import LabelWeights, Threshold, served_labels
from gcensor_core.nn.block import Views

Mask = Tensor | Views | None  # [edges] or [views, edges]; None keeps every edge


class Classifier(nn.Module):
    classify: nn.Linear
    # A predictor sets these four from its bundle.
    temperature = 1.0
    offsets: Tensor | float = 0.0  # [classes]
    label_weights: LabelWeights = None  # [classes]
    cut: Threshold | None = None
    unit_length = False  # whether `classify` reads embeddings that are scaled to length 1
    # Whether a mask of 0 equals deleting the edge, and egos can share a batch without seeing more.
    exact_masks = True

    def forward(self, batch: EgoBatch, mask: Mask = None) -> Tensor:
        """Log-probabilities [views, egos, classes]."""
        return self.log_probabilities(self.embed(batch, mask))

    def embed(self, batch: EgoBatch, mask: Mask = None) -> Tensor:
        """[views, egos, width]"""
        raise NotImplementedError

    def readout(self, hidden: Tensor) -> Tensor:
        return F.normalize(hidden, dim=-1) if self.unit_length else hidden

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        return self.calibrated(self.classify(self.readout(hidden)))

    def calibrated(self, logits: Tensor) -> Tensor:
        return (logits / self.temperature + self.offsets).log_softmax(-1)

    def labels(self, log_probabilities: Tensor) -> Tensor:
        """The class that is served for each row."""
        probabilities = log_probabilities.detach().exp().float()
        if self.label_weights is None and self.cut is None:  # as in training, on any device
            return probabilities.argmax(-1)
        labels = served_labels(probabilities.cpu().numpy(), self.label_weights, self.cut)
        return torch.as_tensor(labels, device=probabilities.device)


def log_odds(log_probabilities: Tensor, label: Tensor) -> Tensor:
    """[views, egos], for each ego's `label`."""
    chosen = label.view(1, -1, 1).expand(len(log_probabilities), -1, 1)
    others = log_probabilities.scatter(2, chosen, -torch.inf).logsumexp(2)
    return log_probabilities.gather(2, chosen).squeeze(2) - others
