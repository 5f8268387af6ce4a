"""Which way a metric is better, and how it is printed."""

from gcensor_core.evaluation.metrics import (
    AFTER_THE_FIT,
    LOWER_IS_BETTER,
    OF_PREDICTIONS,
    PER_CLASS,
)

COSTS = ("seconds_per_epoch", "seconds", "peak_memory_gb", "peak_gpu_memory_gb")
HIGHER_IS_BETTER = {*OF_PREDICTIONS, *PER_CLASS, *AFTER_THE_FIT, "edge_auc"} - {*LOWER_IS_BETTER}


def direction(metric: str) -> int:
    """1 if more is better, -1 if less is, and 0 for a control or a count, which is not ranked."""
    if metric in (*LOWER_IS_BETTER, *COSTS):
        return -1
    return int(metric.partition("/")[0] in HIGHER_IS_BETTER)


def in_percent(metric: str) -> bool:
    return direction(metric) == 1


def figure(value: float, metric: str, sign: str = "") -> str:
    return f"{100 * value:{sign}.2f}" if in_percent(metric) else f"{value:{sign}.3f}"
