"""A whole job as one Tune search, so that its actors stay warm and its cells run side by side."""

from collections.abc import Callable
from typing import Any

import optuna
from ray.tune.search import Searcher

from gcensor_core.evaluation.metrics import merit
from gcensor_core.spec.search import Distribution
from gcensor_service.base.schemas import Params
from gcensor_service.protocol.plan import Plan
from gcensor_service.workers.tuning import trained
from gcensor_service.workers.tuning.ledger import Fit, Ledger
from gcensor_service.workers.tuning.messages import FitTask


class StudyState:
    """Hands out one study's trials, then its winner once for each seed."""

    def __init__(self, plan: Plan, index: int, ledger: Ledger) -> None:
        self._plan, self._index, self._ledger = plan, index, ledger
        self._study = plan.studies[index]
        self._space = plan.cells[self._study.cell].space
        earlier = [fit.task for fit in ledger.fits.values() if fit.task.study == index]
        self._trials = [task.id for task in earlier if not task.final]
        issued = {task.seed for task in earlier if task.final}
        self.seeds = [seed for seed in self._study.seeds if seed not in issued]
        self._optuna: optuna.Study | None = None
        self._unreported: dict[str, optuna.Trial] = {}
        self._dropped: set[str] = set()

    def next_task(self) -> FitTask | None:
        if len(self._trials) < self._study.trials:
            return self._next_trial()
        trials = [self._ledger.fits[name] for name in self._trials] if self.seeds else []
        if not self.seeds or not all(fit.ended for fit in trials):
            return None
        scored = [fit for fit in trials if fit.last.val]
        if trials and not scored:
            self.seeds.clear()  # every trial failed, so there is no winner
            return None
        seed, winner = self.seeds.pop(0), self._winner(scored).task if scored else None
        task = self._task(f"seed{seed}", seed, winner.chosen if winner else {}, True)
        if winner and winner.seed == seed:
            self._drop_losers()
            return task.model_copy(update={"same_as": winner.id})
        return task

    def _winner(self, scored: list[Fit]) -> Fit:
        """The best of the trials that ran to their end, if any did."""
        whole = [fit for fit in scored if fit.last.finished] or scored
        return self._plan.search.choose(whole, lambda fit: fit.last.val)

    def _drop_losers(self) -> None:
        """Their models. If one of them still wins, its final fit trains as any other does."""
        trials = [self._ledger.fits[name] for name in self._trials if name not in self._dropped]
        if whole := [fit for fit in trials if fit.ended and fit.last.finished and fit.last.val]:
            for name in {fit.task.id for fit in whole} - {self._winner(whole).task.id}:
                trained.drop(self._ledger.context, name)
                self._dropped.add(name)

    def _next_trial(self) -> FitTask:
        self._drop_losers()
        search = self._optuna = self._optuna or self._restored()
        for name in [name for name in self._unreported if self._ledger.fits[name].ended]:
            if val := self._ledger.fits[name].last.val:
                search.tell(self._unreported.pop(name), merit(val, self._plan.metric)[0])
            else:
                search.tell(self._unreported.pop(name), state=optuna.trial.TrialState.FAIL)
        asked, seed = self._ask(search), self._study.seeds[0]
        chosen = {
            key: choice[asked.params[key]] if (choice := space.choice) else asked.params[key]
            for key, space in self._space.items()
        }
        split = "" if self._study.seeds == self._plan.spec.seeds else f"split{seed}-"
        task = self._task(f"{split}trial{len(self._trials) + 1}", seed, chosen, False)
        self._trials.append(task.id)
        self._unreported[task.id] = asked
        return task

    def _restored(self) -> optuna.Study:
        """After a restart the seed differs, or the first random draws would come again."""
        seed = (self._study.seeds[0] + 1_000_003 * len(self._trials)) % 2**32
        search = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)
        )
        for name in self._trials:
            chosen = self._ledger.fits[name].task.chosen
            search.enqueue_trial(
                {
                    key: space.choice.index(chosen[key]) if space.choice else chosen[key]
                    for key, space in self._space.items()
                }
            )
            self._unreported[name] = self._ask(search)
        return search

    def _ask(self, search: optuna.Study) -> optuna.Trial:
        return search.ask({key: _for_optuna(space) for key, space in self._space.items()})

    def _task(self, name: str, seed: int, chosen: Params, final: bool) -> FitTask:
        cell = self._plan.cells[self._study.cell]
        return FitTask(
            id=f"cell{self._study.cell}-{name}",
            study=self._index,
            cell=self._study.cell,
            seed=seed,
            final=final,
            chosen=chosen,
            spec=cell.spec.model_dump(mode="json") | {"seeds": [seed]},
            settled=cell.chosen,
            stated=cell.stated,
            metric=self._plan.metric,
            fingerprint=self._plan.fingerprints[cell.spec.dataset],
        )


class JobSearcher(Searcher):
    """It learns from the ledger how fits ended. One that was interrupted goes before a new one."""

    def __init__(
        self,
        plan: Plan,
        ledger: Ledger,
        most_at_once: Callable[[], int],
        must_yield: Callable[[], bool],
    ) -> None:
        super().__init__("unused", "max")
        self._ledger, self._most_at_once, self._must_yield = ledger, most_at_once, must_yield
        self._states = [StudyState(plan, index, ledger) for index in range(len(plan.studies))]

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles it beside the experiment, which we never restore

    def suggest(self, trial_id: str) -> Any:
        ledger = self._ledger
        if len(ledger.active) >= self._most_at_once():
            return None
        if not ledger.idle:
            if task := next(filter(None, (state.next_task() for state in self._states)), None):
                ledger.add(task)
            else:
                return None if ledger.active else Searcher.FINISHED
        return None if self._must_yield() else ledger.take().to_config()

    def on_trial_complete(self, *arguments: Any, **options: Any) -> None:
        pass


def _for_optuna(distribution: Distribution) -> optuna.distributions.BaseDistribution:
    kinds = optuna.distributions
    if bounds := distribution.uniform or distribution.loguniform:
        return kinds.FloatDistribution(*bounds, log=distribution.uniform is None)
    if distribution.randint:
        return kinds.IntDistribution(*distribution.randint)
    # By position, because a choice may be an object, which Optuna does not take.
    return kinds.CategoricalDistribution(range(len(distribution.choice or ())))
