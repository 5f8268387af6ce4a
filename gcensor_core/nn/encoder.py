"""The GNN that maps an ego-graph to its ego's class scores (the paper's phi)."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from gcensor_core.ego import ops
from gcensor_core.ego.batch import EgoBatch
from gcensor_core.nn import plugin_layer
from gcensor_core.nn.block import Block, Views
from gcensor_core.nn.classifier import Classifier, Mask
from gcensor_core.nn.edge_layer import EdgeLayer, EdgeSizes
from gcensor_core.nn.encoder_config import EncoderConfig
from gcensor_core.nn.linear import Input, Projection

ACTIVATIONS = {"relu": nn.ReLU, "elu": nn.ELU, "prelu": nn.PReLU, "rrelu": nn.RReLU}


class Sizes(NamedTuple):
    nodes: int
    features: int
    classes: int
    edges: EdgeSizes = EdgeSizes()


class BatchNorm(nn.BatchNorm1d):
    """Over views and slots. A single row has no deviation, so it takes the running one."""

    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2)
        running = self.running_mean, self.running_var
        own = self.training and len(rows) > 1
        return F.batch_norm(rows, *running, self.weight, self.bias, own).view_as(input)


class Encoder(Classifier):
    """Message-passing layers, each followed by residual, norm, activation and dropout."""

    def __init__(self, config: EncoderConfig, sizes: Sizes, linear_outputs: int = 0) -> None:
        """With `linear_outputs`, the last layer is that wide, and nothing follows it."""
        super().__init__()
        self.config, self.exact_masks = config, not config.is_plugin
        features, classes = sizes.features, sizes.classes
        widths = [*config.widths[:-1], linear_outputs or config.hidden]
        self.layers = nn.ModuleList(map(config.make_layer, [features, *widths], widths))
        self.edge_layers = nn.ModuleDict()  # by the index of the layer that each adds to
        for index, shape in enumerate(zip([features, *widths], widths, strict=False)):
            place = index == 0, index == len(widths) - 1
            if EdgeLayer.is_needed(sizes.edges, *place):
                self.edge_layers[str(index)] = EdgeLayer(sizes.edges, *shape, *place)
        if config.is_plugin:
            plugin_layer.accept_masks(self.layers)
        widths = widths[:-1] if linear_outputs else widths
        norm: type[nn.Module] = BatchNorm if config.batch_norm else nn.Identity
        activation = config.activation or ("elu" if config.name == "gat" else "relu")  # appendix B
        self.norms = nn.ModuleList(map(nn.LayerNorm if config.layer_norm else norm, widths))
        self.activations = nn.ModuleList(ACTIVATIONS[activation]() for _ in widths)
        self.skip = Projection(features, config.hidden) if config.residual and widths else None
        self.classify = nn.Linear(config.hidden, classes)

    def embed(self, batch: EgoBatch, mask: Mask = None) -> Tensor:
        views = mask if isinstance(mask, Views) else Views(batch, mask)
        x: Input = batch.x
        if self.training and self.config.input_dropout:
            x = batch.x.dropout(self.config.input_dropout)
        for index in range(len(self.layers)):
            x = out = self.layer(index, x, Block(views, index, trimmed=self.exact_masks))
        return out if self.exact_masks else out[:, : batch.slots_within[0]]

    def layer(self, index: int, x: Input, block: Block) -> Tensor:
        layer = self.layers[index]
        out = layer(x, block) if self.exact_masks else plugin_layer.run(layer, x, block)
        if str(index) in self.edge_layers:
            targets = block.needed_targets
            added = self.edge_layers[str(index)](x, block.views, targets)
            out = out + (
                added if self.exact_masks else F.pad(added, (0, 0, 0, out.shape[1] - targets))
            )
        if index == len(self.norms):
            return out
        if self.skip is not None:
            out = out + block.at_targets(
                x if isinstance(x, Tensor) else self.skip(x, block.own_rows)
            )
        out = self.activations[index](self.norms[index](out))
        if self.training and self.config.dropout:
            return ops.on(out).dropout(out, self.config.dropout)
        return out
