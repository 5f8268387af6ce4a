"""From a job's finished fits to its result cells and registered models."""

from gcensor_core.metrics import Metrics
from gcensor_service.plan import Plan
from gcensor_service.registry import Card, Registry
from gcensor_service.schemas import CellResult, Results, summarise, summarise_each
from gcensor_service.storage import Storage
from gcensor_service.tuning.recorder import Fit


def publish(
    job: str,
    plan: Plan,
    fits: list[Fit],
    run_ids: dict[str, str],
    storage: Storage,
    registry: Registry,
) -> Results:
    """Register each cell's best seed. Every choice here is made on validation metrics."""
    search, seeds = plan.search, plan.spec.seeds
    finals = [fit for fit in fits if fit.task.final and not fit.last.error]
    finals.sort(key=lambda fit: seeds.index(fit.task.seed))
    by_cell = [[f for f in finals if f.task.cell == index] for index in range(len(plan.cells))]

    def mean_val(index: int) -> Metrics:
        summary = summarise([fit.last.val for fit in by_cell[index]])
        return {name: column.mean for name, column in summary.items()}

    served = [index for index, done in enumerate(by_cell) if done]
    best_cell = search.choose(served, mean_val) if served else None
    cells = []
    for index, (cell, done) in enumerate(zip(plan.cells, by_cell, strict=True)):
        best, model = search.choose(done, lambda fit: fit.last.val) if done else None, None
        if best is not None:
            card = Card(
                job=job,
                trial=best.task.id,
                best_of_job=index == best_cell,
                dataset=cell.spec.dataset,
                fingerprint=plan.fingerprints[cell.spec.dataset],
                method=cell.spec.method.name,
                params=cell.params | best.task.chosen,
                seed=best.task.seed,
                val=best.last.val,
                test=best.last.test,
                baselines=best.last.baselines,
                quality=best.last.quality,
            )
            storage.keep(job, card.trial)
            model = registry.register(plan.name, run_ids[card.trial], card, storage)
        whole = len(done) == len(seeds)
        cells.append(
            CellResult(
                params=cell.params,
                state="succeeded" if whole else "partial" if done else "failed",
                error=None if whole else _last_error([f for f in fits if f.task.cell == index]),
                seeds=[fit.task.seed for fit in done],
                best_params=best.task.chosen if best else {},
                val=summarise([fit.last.val for fit in done]),
                test=summarise([fit.last.test for fit in done]),
                baselines=summarise_each([fit.last.baselines for fit in done]),
                model=model,
            )
        )
    return Results(cells=cells)


def _last_error(fits: list[Fit]) -> str:
    errors = [f"{fit.task.id}: {fit.last.error}" for fit in fits if fit.last.error]
    return errors[-1] if errors else "Its fits never ran. See the job's logs."
