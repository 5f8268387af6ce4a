"""The GNN that maps an ego-graph to its ego's class scores (the paper's phi)."""

from typing import Literal, Self

import torch.nn.functional as F
from pydantic import Field, model_validator
from torch import Tensor, nn

from gcensor_core.config import Config
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.errors import InputError
from gcensor_core.nn.block import Block, Views
from gcensor_core.nn.layers import Gat, Gcn, Gin, Sage
from gcensor_core.nn.linear import Input, Projection


class EncoderConfig(Config):
    name: Literal["sage", "gat", "gin", "gcn"] = "sage"
    hidden: int = Field(64, ge=1, le=4096)
    """The width of every layer."""
    layers: int = Field(2, ge=1, le=4)
    """Also the number of hops in an ego-graph."""
    heads: int = Field(4, ge=1)
    """Attention heads, for `gat` only. They share `hidden` equally."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """After every layer."""
    input_dropout: float = Field(0.4, ge=0, lt=1)
    """On the features."""
    layer_norm: bool = False
    residual: bool = False
    """Add each layer's input to its output; the first layer adds a projection of it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name == "gat" and self.hidden % self.heads:
            raise InputError("hidden", f"Make it a multiple of the {self.heads} attention heads.")
        return self


class Encoder(nn.Module):
    """Message-passing layers, each followed by residual, norm, activation and dropout."""

    def __init__(self, config: EncoderConfig, features: int, classes: int) -> None:
        super().__init__()
        self.config, width = config, config.hidden
        widths = [features] + [width] * (config.layers - 1)
        self.layers = nn.ModuleList(self._layer(inputs) for inputs in widths)
        self.norms = nn.ModuleList(
            nn.LayerNorm(width) if config.layer_norm else nn.Identity() for _ in widths
        )
        self.skip = Projection(features, width) if config.residual else None
        self.classify = nn.Linear(width, classes)
        self.temperature = 1.0  # until a predictor sets the calibrated one

    def forward(self, batch: EgoBatch, mask: Tensor | Views | None = None) -> Tensor:
        """Log-probabilities [views, egos, classes] under `mask`, [edges] or [views, edges]."""
        return self.log_probabilities(self.embed(batch, mask))

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        return (self.classify(hidden) / self.temperature).log_softmax(-1)

    def embed(self, batch: EgoBatch, mask: Tensor | Views | None = None) -> Tensor:
        """[views, egos, hidden]"""
        views = mask if isinstance(mask, Views) else Views(batch, mask)
        x: Input = batch.x
        if self.training and self.config.input_dropout:
            x = batch.x.dropout(self.config.input_dropout)
        for index, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            block = Block(views, index)
            out = layer(x, block)
            if self.skip is not None:
                out = out + block.at_targets(
                    x if isinstance(x, Tensor) else self.skip(x, block.own_rows)
                )
            out = F.elu(norm(out)) if isinstance(layer, Gat) else norm(out).relu()  # appendix B
            x = hidden = F.dropout(out, self.config.dropout, self.training)
        return hidden

    def _layer(self, inputs: int) -> nn.Module:
        if self.config.name == "gat":
            return Gat(inputs, self.config.hidden, self.config.heads)
        return {"sage": Sage, "gin": Gin, "gcn": Gcn}[self.config.name](inputs, self.config.hidden)
