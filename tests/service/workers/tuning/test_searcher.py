"""The order in which a job's fits are handed out, also after a driver has died."""

import json
import shutil
from itertools import accumulate
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from ray.tune.search import Searcher

from gcensor_core import Spec, load_dataset
from gcensor_core.spec.resources import Failure
from gcensor_service.base.schemas import Trials
from gcensor_service.protocol.attempt import Attempt, DriverProgress, our_version
from gcensor_service.protocol.plan import make_plan
from gcensor_service.storage.storage import Storage
from gcensor_service.workers.tuning import assessing, checkpoints, shared_trees, trial
from gcensor_service.workers.tuning.ledger import TRIES, Ledger
from gcensor_service.workers.tuning.messages import Assignment, FitContext, Report, Step
from gcensor_service.workers.tuning.pruning import StudyPruner, rungs
from gcensor_service.workers.tuning.recorder import Recorder
from gcensor_service.workers.tuning.searcher import JobSearcher
from gcensor_service.workers.tuning.trial import run_fit


class Driver:
    def __init__(self, folder, job="job", **spec):
        storage, spec = Storage(folder), Spec.parse({"dataset": "planted"} | spec)
        plan = make_plan(spec, lambda name: (name, load_dataset(name)), storage)
        context = FitContext(
            version=our_version(), storage=storage.url, origin="job", checkpoint_seconds=0
        )
        self.ledger = Ledger(job, context, storage)
        self.plan, self.yielding = plan, False
        self.searcher = JobSearcher(plan, self.ledger, lambda: 4, lambda: self.yielding)

    def next(self):
        return self.searcher.suggest("any")

    def take(self, count):
        return [Assignment.from_config(self.next()).task for _ in range(count)]

    def end(self, task, report):
        self.ledger.fits[task.id].record(report)
        self.ledger.release(self.ledger.fits[task.id])

    def finish(self, task, accuracy, finished=True, **val):
        val = {"accuracy": accuracy, "loss": 1.0} | val
        self.end(task, Report(epoch=1, val=val, finished=finished))

    def fail(self, task, epoch=0, transient=False):
        self.end(task, Report(epoch=epoch).failed(Failure(message="no"), transient))


def test_seeds_wait_for_the_whole_search_and_take_its_winner(tmp_path):
    driver = Driver(tmp_path, search={"trials": 3, "metric": "loss"}, seeds=[4, 5])
    a, b, c = driver.take(3)
    driver.finish(a, 0.9, loss=0.7)
    driver.finish(b, 0.8, loss=0.6)
    assert driver.next() is None
    driver.fail(c)
    finals = driver.take(2)
    assert [(t.final, t.seed, t.chosen) for t in finals] == [(True, s, b.chosen) for s in (4, 5)]
    for final in finals:
        assert driver.next() is None
        driver.finish(final, 0.8)
    assert driver.next() == Searcher.FINISHED


def test_the_winner_follows_the_monitor_unless_a_metric_is_stated(tmp_path):
    driver = Driver(tmp_path, search={"trials": 2}, train={"monitor": "pr_auc"})
    a, b = driver.take(2)
    driver.finish(a, 0.9, pr_auc=0.1)
    driver.finish(b, 0.8, pr_auc=0.6)
    assert driver.take(1)[0].chosen == b.chosen


def test_the_winners_model_is_not_trained_again_unless_it_is_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "measured_fit", fitted := Mock(wraps=trial.measured_fit))
    monkeypatch.setattr(assessing, "baselines", lambda *_: {})
    quick = {"method": {"name": "mlp"}, "train": {"epochs": 2}}
    driver = Driver(tmp_path, search={"trials": 2}, seeds=[4, 5], **quick)

    def run(task):
        fit = driver.ledger.fits[task.id]
        run_fit(driver.ledger.assignment(fit), fit.record)
        driver.ledger.release(fit)
        return fit.model_copy(deep=True)

    trials = {task.id: run(task) for task in driver.take(2)}
    first, second = driver.take(2)
    [kept] = (tmp_path / "jobs/job/scratch/trained").iterdir()
    assert (first.same_as, second.same_as) == (kept.name, None)
    taken, winner = run(first), trials[kept.name]
    assert fitted.call_count == 2 and winner.task.chosen == first.chosen
    assert (taken.steps, taken.last.cost) == (winner.steps, winner.last.cost)
    shutil.rmtree(kept)
    again = run(first).last
    assert fitted.call_count == 3 and again.test and again.epoch == 2
    assert again.model_copy(update={"cost": taken.last.cost}) == taken.last


def test_the_trees_are_fitted_once_for_each_split(tmp_path, monkeypatch):
    fitted = Mock(wraps=shared_trees.tree_scores)
    monkeypatch.setattr(shared_trees, "tree_scores", fitted)
    quick = {"method": {"name": "mlp"}, "train": {"epochs": 1}, "split": {"kind": "random"}}
    driver = Driver(tmp_path, grid={"split.seed": [0, 1]}, seeds=[0, 1], **quick)
    found = []
    for _ in range(4):
        run_fit(Assignment.from_config(driver.next()), (reports := []).append)
        found.append(reports[-1].baselines["trees"])
    assert fitted.call_count == 2 and found[0] == found[1] != found[2] == found[3]


@pytest.mark.parametrize(
    "spec",
    [
        {"train": {"epochs": 7}},
        {"grid": {"train.epochs": [7]}},
        {"search": {"space": {"train.epochs": {"choice": [7]}}}},
        {"search": {"space": {"train": {"choice": [{"epochs": 7}]}}}},
    ],
)
def test_a_fit_tells_the_most_epochs_that_it_may_run(tmp_path, spec):
    driver = Driver(tmp_path, **spec)
    [task] = driver.take(1)
    assert driver.ledger.fits[task.id].describe(driver.plan).epochs == 7


def test_a_pruned_trial_never_beats_one_that_finished(tmp_path):
    driver = Driver(tmp_path, search={"trials": 2})
    a, b = driver.take(2)
    driver.finish(a, 0.9, finished=False)
    driver.finish(b, 0.8)
    assert driver.take(1)[0].chosen == b.chosen


def test_each_redrawn_split_has_a_search_of_its_own(tmp_path):
    driver = Driver(
        tmp_path, search={"trials": 1}, split={"kind": "random", "seed": "per_seed"}, seeds=[4, 5]
    )
    trials = a, b = driver.take(2)
    driver.finish(b, 0.9)
    driver.finish(a, 0.5)
    finals = driver.take(2)
    assert [(t.seed, t.chosen) for t in finals] == [(t.seed, t.chosen) for t in trials]
    assert a.chosen != b.chosen
    assert len({task.id for task in trials + finals}) == 4


def test_every_cell_starts_from_the_same_draws_and_no_more_run_than_there_is_room_for(tmp_path):
    driver = Driver(tmp_path, search={"trials": 2}, grid={"encoder.hidden": [8, 16, 32]})
    chosen = [task.chosen for task in driver.take(4)]
    assert chosen[:2] == chosen[2:]
    assert driver.next() is None


def test_a_search_can_go_by_the_flip_rate(tmp_path):
    driver = Driver(tmp_path, search={"trials": 2, "metric": "flip"})
    a, b = driver.take(2)
    driver.finish(a, 0.9, flip=0.1)
    driver.finish(b, 0.8, flip=0.2)
    assert driver.take(1)[0].chosen == b.chosen


def test_a_later_driver_resumes_what_was_open_and_draws_only_the_rest(tmp_path):
    space = {"train.lr": {"uniform": [0.01, 0.1]}, "encoder": {"choice": [{"name": "gin"}]}}
    search = {"trials": 4, "space": space}
    first = Driver(tmp_path, search=search)
    a, b = first.take(2)
    first.finish(a, 0.9)
    second = Driver(tmp_path, search=search)
    again, c, d = second.take(3)
    assert again == b and c.chosen["encoder"] == {"name": "gin"}
    assert len({task.chosen["train.lr"] for task in (a, b, c, d)}) == 4
    assert second.next() is None
    for task in (b, c, d):
        second.finish(task, 0.5)
    assert Driver(tmp_path, search=search).take(1)[0].chosen == a.chosen


def test_a_fit_that_keeps_dying_in_one_place_fails_and_only_a_retry_revives_it(tmp_path):
    driver = Driver(tmp_path)
    for epoch in [1, 2, *[3] * TRIES]:
        driver.fail(*driver.take(1), epoch, transient=True)
    assert driver.next() == Driver(tmp_path).next() == Searcher.FINISHED
    assert Driver(tmp_path, job="retry").take(1)[0].id == "cell0-seed0"


def test_a_retry_trains_no_more_in_a_cell_that_has_its_version(tmp_path):
    spec = {"grid": {"encoder.hidden": [8, 16]}}
    driver = Driver(tmp_path, **spec)
    for task in driver.take(2):
        driver.fail(task)
    driver.ledger.mark_published(0)
    retry = Driver(tmp_path, job="retry", **spec)
    assert (retry.take(1)[0].cell, retry.next()) == (1, None)


def test_a_job_that_must_yield_starts_nothing_but_may_end(tmp_path):
    driver = Driver(tmp_path)
    driver.yielding = True
    assert driver.next() is None
    driver.yielding = False
    [task] = driver.take(1)
    driver.yielding = True
    driver.finish(task, 0.5)
    assert driver.next() == Searcher.FINISHED


def test_the_job_says_when_a_fit_is_being_tested(tmp_path):
    driver = Driver(tmp_path, method={"name": "mlp"}, train={"epochs": 2})
    storage, tuned, seen = driver.ledger.storage, SimpleNamespace(config=driver.next()), []
    settings = {"mlflow_uri": "", "autoscaling": False, "checkpoint_seconds": 0}
    attempt = Attempt(job="job", origin="job", number=1, **settings)
    storage.write("job", "launch", attempt)
    runs = Mock(waiting=None, experiment="")
    recorder = Recorder(attempt, driver.plan, driver.ledger, runs, None)

    def receive(report):
        recorder.on_trial_result(0, [], tuned, report.to_result())
        recorder.save()
        [fit] = storage.read("job", "trials", Trials).seeds
        seen.append((fit.epoch, fit.testing, storage.read("job", "tally", DriverProgress).waiting))

    run_fit(Assignment.from_config(tuned.config), receive)
    assert seen[-3:] == [(2, False, None), (2, True, "cell0-seed0 to be tested"), (2, False, None)]


def test_a_fit_is_stored_under_the_keys_of_format_1(tmp_path):
    driver = Driver(tmp_path)
    for _ in range(TRIES):
        driver.fail(*driver.take(1), 4, transient=True)
    stored = json.loads((tmp_path / "jobs/job/scratch/fits/cell0-seed0.json").read_text())
    fit = stored["content"]
    assert (stored["format"], fit["mishaps"], fit["mishap_epoch"]) == (2, TRIES, 4)
    assert fit["last"]["mishap"] and Driver(tmp_path).ledger.fits == driver.ledger.fits


def test_pruning_remembers_the_trials_of_an_earlier_driver(tmp_path):
    def steps(*scores):
        return [Step(time=0, curves={}, score=score) for score in scores]

    first = Driver(tmp_path, search={"trials": 4})
    good, weak, resumed = first.take(3)
    first.end(good, Report(epoch=3, steps=steps(0.9, 0.9, 0.9), finished=True))
    pruner = StudyPruner(2, Driver(tmp_path, search={"trials": 4}).ledger)
    assert [pruner.judge(weak, steps(0.1), epoch) for epoch in (1, 2)] == ["CONTINUE", "STOP"]
    assert pruner.judge(resumed, steps(0.1, 0.1, 0.1), 3) == "CONTINUE"  # it passed back then


@pytest.mark.parametrize(
    ("fault", "words", "transient"), [("version", "same version", False), ("disk", "storage", True)]
)
def test_a_fit_names_another_version_or_a_failing_disk(tmp_path, fault, words, transient):
    assignment, reports = (
        Assignment.from_config(Driver(tmp_path, method={"name": "mlp"}).next()),
        [],
    )
    if fault == "disk":
        (tmp_path / assignment.folder / "curves.json").mkdir(parents=True)
    else:
        context = assignment.context.model_copy(update={"version": "0.0.1"})
        assignment = assignment.model_copy(update={"context": context})
    run_fit(assignment, reports.append)
    assert words in reports[-1].error and reports[-1].transient == transient


@pytest.mark.parametrize(
    ("method", "epochs"),
    [({"name": "mlp"}, [0, 2, 6, 7, 7]), ({"name": "gae"}, [0, 3, 6, 7, 7, 7])],
    ids=["at rungs", "at probes"],
)
def test_a_quick_trial_reports_only_where_it_may_be_pruned_and_loses_no_epoch(
    tmp_path, monkeypatch, method, epochs
):
    monkeypatch.setattr(checkpoints, "REPORT_SECONDS", 1e9)
    train = {"epochs": 7, "patience": None, "probe_every": 3, "batch_size": 100_000}
    spec = {"method": method, "encoder": {"hidden": 4}, "train": train, "search": {"trials": 1}}
    assignment, reports = Assignment.from_config(Driver(tmp_path, **spec).next()), []
    context = assignment.context.model_copy(update={"checkpoint_seconds": 1e9, "rungs": rungs(2)})
    run_fit(assignment.model_copy(update={"context": context}), reports.append)
    assert [report.epoch for report in reports] == epochs
    assert list(accumulate(len(report.steps) for report in reports)) == epochs
