"""Plans and results of jobs that never ran."""

from gcensor_core.spec.grid import expand
from gcensor_core.spec.spec import Spec
from gcensor_service.base.schemas import CellResult, DrawnSplit, Results, summarise
from gcensor_service.comparison.compare import compare
from gcensor_service.comparison.entries import Outline
from gcensor_service.protocol.plan import Plan

MIX = {"train": {"a": 3, "b": 1}, "val": {"a": 3, "b": 1}, "test": {"a": 1, "b": 4}}


def plan_of(grid, **spec):
    spec = Spec.parse({"dataset": "planted", "split": {}, "grid": grid} | spec)
    metric = spec.search.metric if spec.search else "accuracy"
    return Plan(name="made-up", spec=spec, cells=expand(spec), fingerprints={}, metric=metric)


def cell(values, val=0.8, seeds=None, draw="one", mix=MIX, failure=None):
    """`values` are the test accuracies of the seeds that finished."""
    seeds = seeds or list(range(len(values)))
    return CellResult(
        params={},
        state="succeeded" if not failure else "partial" if values else "failed",
        error=failure and "It went wrong.",
        failure=failure,
        seeds=seeds,
        best_params={},
        val=summarise([{"accuracy": val} for _ in values]),
        test=summarise([{"accuracy": v, "loss": 1 - v, "kept": v} for v in values]),
        baselines={},
        cost=summarise([{"seconds_per_epoch": 2, "peak_memory_gb": 1 + s} for s in seeds]),
        splits=[DrawnSplit(fingerprint=f"{draw}{s}", seeds=[s], class_mix=mix) for s in seeds],
        model="made-up/1" if values else None,
    )


def results_of(plan, cells):
    """Each of `cells` is a `cell`, or its values."""
    made = (cell(given) if isinstance(given, list) else given for given in cells)
    pairs = zip(made, plan.cells, strict=True)
    return Results(cells=[ours.model_copy(update={"params": its.params}) for ours, its in pairs])


def compared(grid, cells, metric="accuracy", baseline=None, **spec):
    plan = plan_of(grid, **spec)
    outline = Outline.model_validate(plan.model_dump(mode="json"))
    return compare(outline, results_of(plan, cells), metric, baseline)
