"""The `encoder` section of a spec, and the table of layers that it can name."""

from typing import Any, Literal, Self

import torch
from pydantic import Field, JsonValue, model_validator
from torch import nn

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError
from gcensor_core.base.plugins import PluginTable
from gcensor_core.nn.layers import Gat, Gcn, Gin, Sage
from gcensor_core.nn.pyg import pyg_nn

LAYERS = PluginTable[Any](
    "encoder", {"sage": Sage, "gat": Gat, "gin": Gin, "gcn": Gcn}, lambda: pyg_nn().MessagePassing
)


class EncoderConfig(Config):
    name: str = "sage"
    """`sage`, `gat`, `gin`, `gcn`, or a plugin."""
    hidden: int = Field(64, ge=1, le=4096)
    """The width of every layer."""
    first_hidden: int | None = Field(None, ge=1, le=4096)
    """Another width for the first of several layers."""
    layers: int = Field(2, ge=1, le=4)
    """Also the number of hops in an ego-graph."""
    heads: int = Field(4, ge=1)
    """Attention heads, for `gat` only. They share a layer's width equally."""
    activation: Literal["relu", "elu", "prelu", "rrelu"] | None = None
    """By default ELU for `gat`, and ReLU for the others."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """After every layer."""
    input_dropout: float = Field(0.4, ge=0, lt=1)
    """On the features."""
    layer_norm: bool = False
    batch_norm: bool = False
    residual: bool = False
    """Add each layer's input to its output; the first layer adds a projection of it."""
    options: dict[str, JsonValue] = {}
    """Keyword arguments for a plugin's layer."""

    @property
    def is_plugin(self) -> bool:
        return self.name not in LAYERS.built_in

    @property
    def widths(self) -> list[int]:
        first = self.first_hidden if self.first_hidden and self.layers > 1 else self.hidden
        return [first] + [self.hidden] * (self.layers - 1)

    def make_layer(self, inputs: int, width: int) -> nn.Module:
        options = {"heads": self.heads} if self.name == "gat" else self.options
        return LAYERS[self.name](inputs, width, **options)

    @model_validator(mode="after")
    def _check(self) -> Self:
        LAYERS.require(self.name)
        for field in ("hidden", "first_hidden") if self.name == "gat" else ():
            if (getattr(self, field) or 0) % self.heads:
                raise InputError(field, f"Make it a multiple of the {self.heads} attention heads.")
        if self.layer_norm and self.batch_norm:
            raise InputError("batch_norm", "A layer has one norm. Turn this or layer_norm off.")
        if self.residual and len(set(self.widths)) > 1:
            raise InputError("first_hidden", "Residuals need layers of one width. Leave it out.")
        if self.options and not self.is_plugin:
            raise InputError("options", f"They are for plugins, and {self.name} takes none.")
        if self.is_plugin:
            self._try_layer()
        return self

    def _try_layer(self) -> None:
        """On two nodes, so that a layer that cannot work is refused with the spec."""
        try:
            x, edge_index = torch.ones(2, 3), torch.tensor([[0, 1], [1, 0]])
            with torch.random.fork_rng([]):
                width = self.make_layer(3, self.hidden)(x, edge_index).shape[1]
        except Exception as error:
            raise InputError(
                "options",
                f"{LAYERS[self.name].__name__}(inputs, outputs, **options)(x, edge_index) fails. "
                f"Correct the options or the plugin: {error}",
            ) from error
        if width != self.hidden:
            raise InputError(
                "options",
                f"The layer gives {width} numbers when asked for {self.hidden}. If it joins "
                "several heads, tell it not to, as with {concat: false}.",
            )
