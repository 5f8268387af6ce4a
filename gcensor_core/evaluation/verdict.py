"""Where a model falls short on the test nodes, in sentences for the person who trained it."""

from collections.abc import Mapping

from gcensor_core.evaluation.metrics import LOWER_IS_BETTER, Metrics

MOST_NAMED, LONGEST_NAME = 3, 40  # of the classes in a sentence

# The simplest first. The cure that is given is that of the simplest one that is not beaten.
BASELINES = {
    "majority": (
        "a constant guess of the majority class",
        "It has learnt nothing that holds on new nodes. Train for more epochs, and check the "
        "labels and columns in the dataset's profile.",
    ),
    "features_only": (
        "a model that sees only each node's own features",
        "The edges did not help it. Check that they join related nodes, or try a `search`.",
    ),
    "trees": (
        "boosted trees on neighbour aggregates",
        "Try a `search`, or use trees if you do not need explanations by edges.",
    ),
}


def unbeaten_baselines(metric: str, test: Metrics, baselines: Mapping[str, Metrics]) -> list[str]:
    """One warning that names every baseline that is at least as good on `metric`, or none."""
    if baselines and not any(metric in found for found in baselines.values()):
        metric = "pr_auc"  # beside a model with a cut, they have no metric of labels
    if metric not in test:
        return []
    rivals = {name: baselines[name] for name in BASELINES if metric in baselines.get(name, ())}
    alone = rivals.get("features_only")
    if alone and (alone == rivals.get("majority") or alone.items() <= test.items()):
        del rivals["features_only"]  # the nodes have no features, or it is this very model
    sign = -1 if metric in LOWER_IS_BETTER else 1
    names = [name for name, found in rivals.items() if sign * found[metric] >= sign * test[metric]]
    if not names:
        return []
    listed = " or ".join(
        f"{BASELINES[name][0]} ({_figure(rivals[name], metric)})" for name in names
    )
    return [
        f"With a test {metric} of {_figure(test, metric)}, the model does not beat {listed}. "
        f"{BASELINES[names[0]][1]}"
    ]


def missed_classes(test: Metrics, sizes: Mapping[str, int]) -> list[str]:
    """One warning that names the classes of which no test node gets its label, or none.

    `sizes` has the number of test nodes in each class.
    """
    missed = [label for label in sizes if test.get(f"recall/{label}") == 0]
    if not missed:
        return []
    missed.sort(key=lambda label: -sizes[label])
    names = ", ".join(repr(label[:LONGEST_NAME]) for label in missed[:MOST_NAMED])
    if len(missed) > MOST_NAMED:
        names += f" and {len(missed) - MOST_NAMED} more"
    kind, it = ("class", "it") if len(missed) == 1 else ("classes", "them")
    return [
        f"The model never predicts the {kind} {names} where it should: it finds 0 of the "
        f"{sum(sizes[label] for label in missed):,} such test nodes. Give {it} more weight with "
        "`train.class_weights`, as `balanced` does, or label more such nodes."
    ]


def _figure(metrics: Metrics, metric: str) -> str:
    return f"{metrics[metric]:.3f}" if metric in LOWER_IS_BETTER else f"{metrics[metric]:.1%}"
