"""The same weights on a newer graph, without training."""

from dataclasses import replace

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.data.graph import Graph
from gcensor_core.data.histograms import Histogram, variables
from gcensor_core.data.layout import Layout, conformed
from gcensor_core.serving.bundle import Bundle
from gcensor_core.serving.loaded import LoadedModel
from gcensor_core.serving.origin import Origin


def apply_model(model: LoadedModel, graph: Graph, dataset: str | None = None) -> Bundle:
    """A new bundle that answers for `graph`. `dataset` is the name to give that graph in its spec.

    The weights, transforms, classes and cut stay as they are. Every label of `graph` is an input,
    and its labelled nodes that the model never trained or validated on are the new test nodes.
    """
    bundle = moved(model, graph)
    if dataset is not None:
        name = bundle.spec.with_values({"dataset": dataset}).dataset
        bundle = replace(bundle, spec=bundle.spec.model_copy(update={"dataset": name}))
    if model.bundle.origin is not None:
        return bundle
    assert bundle.origin is not None
    found = variables(model.stored_graph, bundle.transform, bundle.edge_transform)
    histograms, predictions = tuple(map(Histogram.of, found)), model.typical_probabilities
    origin = replace(bundle.origin, histograms=histograms, predictions=predictions)
    return replace(bundle, origin=origin)


def moved(model: LoadedModel, graph: Graph) -> Bundle:
    """`apply_model` without what drift needs. It raises all that applying can, and quickly."""
    bundle, own = model.bundle, model.stored_graph
    if (method := bundle.spec.method).transductive:
        raise InputError(
            "model",
            f"{method.name} stores a vector for each node that it was trained on, so it cannot be "
            "applied to another graph. Train it again on the newer data, or use another method.",
        )
    origin = bundle.origin or Origin(
        dataset=bundle.spec.dataset,
        fingerprint=bundle.fingerprint,
        nodes=own.num_nodes,
        has_ids=own.ids is not None,
        layout=Layout.of(own),
        learnt=model.learnt,
        histograms=(),
        predictions=np.zeros((0, len(bundle.classes)), np.float32),
    )
    read = conformed(graph, origin.layout, bundle.classes, bundle.transform, bundle.edge_transform)
    split = origin.learnt.split_of(read[0])  # whose labels may have been taken back
    return replace(
        bundle, fingerprint=graph.fingerprint, split=split, origin=origin, verdict=model.verdict
    )
