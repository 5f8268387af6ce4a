"""The order in which a job's fits are handed out."""

from ray.tune.search import Searcher

from gcensor_core import Spec, load_dataset
from gcensor_service.plan import make_plan
from gcensor_service.storage import Storage
from gcensor_service.tuning.messages import Report, Task
from gcensor_service.tuning.searcher import JobSearcher


def searcher_for(tmp_path, **spec):
    storage = Storage(tmp_path)
    plan = make_plan(
        Spec.parse({"dataset": "planted"} | spec), lambda name: (name, load_dataset(name)), storage
    )
    return JobSearcher("job", plan, storage)


def take(searcher, *names):
    return [Task.from_config(searcher.suggest(name)) for name in names]


def finish(searcher, name, accuracy, loss=1.0, finished=True):
    report = Report(epoch=1, val={"accuracy": accuracy, "loss": loss}, finished=finished)
    searcher.on_trial_complete(name, report.to_result("accuracy"))


def test_seeds_wait_for_the_whole_search_and_take_its_winner(tmp_path):
    searcher = searcher_for(tmp_path, search={"trials": 3, "metric": "loss"}, seeds=[4, 5])
    trials = take(searcher, "a", "b", "c")
    finish(searcher, "a", 0.9, loss=0.7)
    finish(searcher, "b", 0.8, loss=0.6)
    assert searcher.suggest("too early") is None
    searcher.on_trial_complete("c", error=True)
    finals = take(searcher, "d", "e")
    assert [(t.final, t.seed, t.chosen) for t in finals] == [
        (True, s, trials[1].chosen) for s in (4, 5)
    ]
    assert searcher.suggest("f") == Searcher.FINISHED


def test_a_pruned_trial_never_beats_one_that_finished(tmp_path):
    searcher = searcher_for(tmp_path, search={"trials": 2})
    trials = take(searcher, "a", "b")
    finish(searcher, "a", 0.9, finished=False)
    finish(searcher, "b", 0.8)
    assert take(searcher, "c")[0].chosen == trials[1].chosen


def test_each_redrawn_split_has_a_search_of_its_own(tmp_path):
    searcher = searcher_for(
        tmp_path, search={"trials": 1}, split={"seed": "per_seed"}, seeds=[4, 5]
    )
    trials = take(searcher, "a", "b")
    finish(searcher, "b", 0.9)
    finish(searcher, "a", 0.5)
    finals = take(searcher, "c", "d")
    assert [(t.seed, t.chosen) for t in finals] == [(t.seed, t.chosen) for t in trials]
    assert trials[0].chosen != trials[1].chosen
    assert len({task.id for task in trials + finals}) == 4


def test_every_cell_starts_from_the_same_draws(tmp_path):
    searcher = searcher_for(
        tmp_path, search={"trials": 2}, grid={"method.name": ["mlp", "gcensor"]}
    )
    chosen = [task.chosen for task in take(searcher, *"abcd")]
    assert chosen[:2] == chosen[2:]


def test_a_choice_may_be_a_whole_section(tmp_path):
    space = {"encoder": {"choice": [{"name": "gin"}]}}
    [task] = take(searcher_for(tmp_path, search={"space": space}), "a")
    assert task.chosen == {"encoder": {"name": "gin"}}


def test_a_search_can_go_by_the_flip_rate(tmp_path):
    searcher = searcher_for(tmp_path, search={"trials": 2, "metric": "flip"})
    trials = take(searcher, "a", "b")
    for name, accuracy, flip in (("a", 0.9, 0.1), ("b", 0.8, 0.2)):
        report = Report(val={"accuracy": accuracy, "loss": 1, "flip": flip}, finished=True)
        searcher.on_trial_complete(name, report.to_result("flip"))
    assert take(searcher, "c")[0].chosen == trials[1].chosen
