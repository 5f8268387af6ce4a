"""From a job's finished fits to its result cells and registered models."""

from gcensor_core.evaluation.metrics import Metrics
from gcensor_core.evaluation.verdict import unbeaten_baselines
from gcensor_core.spec.resources import Failure
from gcensor_service.base.schemas import (
    CellResult,
    DrawnSplit,
    Results,
    means,
    summarise,
    summarise_each,
)
from gcensor_service.protocol.plan import Plan
from gcensor_service.tracking.registry import Card, Registry
from gcensor_service.workers.tuning.ledger import Fit, Ledger
from gcensor_service.workers.tuning.runs import Runs


def publish(job: str, plan: Plan, ledger: Ledger, runs: Runs) -> Results:
    """Register each cell's best seed, once. Every choice here is made on validation metrics."""
    search, seeds, fits = plan.search, plan.spec.seeds, list(ledger.fits.values())
    storage, registry = ledger.storage, Registry(runs.tracking.uri)
    finals = [fit for fit in fits if fit.task.final and not fit.last.error]
    finals.sort(key=lambda fit: seeds.index(fit.task.seed))
    by_cell = [[f for f in finals if f.task.cell == index] for index in range(len(plan.cells))]

    def mean_val(index: int) -> Metrics:
        return means(summarise([fit.last.val for fit in by_cell[index]]))

    served = [index for index, done in enumerate(by_cell) if done]
    best_cell = search.choose(served, mean_val) if served else None
    cells = []
    for index, (cell, done) in enumerate(zip(plan.cells, by_cell, strict=True)):
        best, model = search.choose(done, lambda fit: fit.last.val) if done else None, None
        chosen = cell.chosen if best is None or best.last.settled is None else best.last.settled
        if best is not None:
            card = Card(
                job=job,
                trial=best.task.id,
                best_of_job=index == best_cell,
                dataset=cell.spec.dataset,
                fingerprint=plan.fingerprints[cell.spec.dataset],
                method=cell.spec.method.name,
                params=cell.params | best.task.chosen,
                chosen=chosen,
                seed=best.task.seed,
                metric=plan.metric,
                warnings=best.last.warnings(plan.metric),
                val=best.last.val,
                test=best.last.test,
                baselines=best.last.baselines,
                quality=best.last.quality,
                decision=best.last.decision,
            )
            storage.keep(ledger.assignment(best).candidate, job, card.trial)
            best.last.store_details(storage, job, card.trial)
            ledger.mark_published(index)
            model = registry.register(plan.name, runs.children[card.trial].id, card, storage)
        whole = len(done) == len(seeds)
        cause = None if whole else _cause([f for f in fits if f.task.cell == index], done)
        test = summarise([fit.last.test for fit in done])
        baselines = summarise_each([fit.last.baselines for fit in done])
        rivals = {name: means(found) for name, found in baselines.items()}
        warnings = unbeaten_baselines(plan.metric, means(test), rivals)
        cells.append(
            CellResult(
                params=cell.params,
                state="succeeded" if whole else "partial" if done else "failed",
                error=cause.message if cause else None,
                failure=cause.kind if cause else None,
                seeds=[fit.task.seed for fit in done],
                best_params=best.task.chosen if best else {},
                chosen=chosen,
                warnings=warnings + (best.last.own_warnings() if best else []),
                val=summarise([fit.last.val for fit in done]),
                test=test,
                baselines=baselines,
                cost=summarise([fit.last.cost for fit in done]),
                device=", ".join(sorted({fit.last.device or "" for fit in done} - {""})) or None,
                splits=_distinct([fit.last.split for fit in done if fit.last.split]),
                model=model,
                decision=best.last.decision if best else None,
            )
        )
    return Results(metric=plan.metric, cells=cells)


def _cause(fits: list[Fit], done: list[Fit]) -> Failure:
    """The last failure that cost the cell a seed."""
    finished = {fit.task.seed for fit in done}
    for fit in reversed(fits):
        if fit.last.failure and fit.task.seed not in finished:
            return Failure(kind=fit.last.failure, message=f"{fit.task.id}: {fit.last.error}")
    return Failure(message="Its fits never ran. See the job's logs.")


def _distinct(splits: list[DrawnSplit]) -> list[DrawnSplit]:
    merged: dict[str, DrawnSplit] = {}
    for split in splits:
        earlier = merged[split.fingerprint].seeds if split.fingerprint in merged else []
        merged[split.fingerprint] = split.model_copy(update={"seeds": earlier + split.seeds})
    return list(merged.values())
