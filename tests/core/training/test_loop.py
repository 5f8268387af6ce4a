import weakref

import pytest
import torch

from gcensor_core import Checkpoint, fit
from gcensor_core.base.errors import DivergedError, FormatError, InputError
from gcensor_core.data.splits import rows_in
from gcensor_core.methods.gcensor.effect import EffectScoring
from support import same_weights, small_graph, small_spec

GRAPH = small_graph()


def epochs_of(spec):
    epochs = []
    return fit(spec, GRAPH, epochs.append), epochs


def first_checkpoint(spec):
    states = []
    fit(spec, GRAPH, lambda epoch: states.append(epoch.checkpoint()))
    return states[0]


def test_a_step_is_freed_before_the_next_begins(monkeypatch):
    losses, alive, loss = [], [], EffectScoring.loss

    def watched(*given):
        alive.append(sum(earlier() is not None for earlier in losses))
        found = loss(*given)
        losses.append(weakref.ref(found.total))
        return found

    monkeypatch.setattr(EffectScoring, "loss", watched)
    fit(small_spec(method__name="gcensor", train__batch_size=4, train__epochs=1), GRAPH)
    assert len(alive) > 2 and not any(alive)


@pytest.mark.parametrize("least", [1, 30])
def test_it_stops_after_its_patience_and_keeps_the_best_epoch_that_is_late_enough(least):
    train = {"epochs": 200, "patience": 3, "min_epochs": least, "monitor": "loss", "lr": 0.1}
    bundle, epochs = epochs_of(spec := small_spec(train=train))
    best = min(epochs[least - 1 :], key=lambda epoch: epoch.curves["val/loss"]).number
    assert (bundle.progress.best_epoch, len(epochs)) == (best, best + 3)
    assert same_weights(
        bundle.weights, fit(spec.with_values({"train.epochs": best}), GRAPH).weights
    )


def test_without_patience_every_epoch_runs():
    _, epochs = epochs_of(small_spec(train={"epochs": 40, "patience": None, "lr": 0.1}))
    assert [epoch.number for epoch in epochs] == list(range(1, 41))


def test_an_epoch_visits_every_training_node_once(monkeypatch):
    steps, loss = [], EffectScoring.loss

    def spy(method, batch, y):
        steps.append(batch.nodes[batch.row[: len(y)].numpy()].tolist())
        return loss(method, batch, y)

    monkeypatch.setattr(EffectScoring, "loss", spy)
    bundle = fit(small_spec(train__epochs=1, train__batch_size=10), GRAPH)
    assert [len(step) for step in steps] == [10, 10, 4]
    assert sorted(ego for step in steps for ego in step) == rows_in(bundle.split, "train").tolist()


def test_divergence_names_the_cure():
    with pytest.raises(DivergedError, match=r"Lower train\.lr"):
        fit(small_spec(train__lr=1e30), GRAPH)


def test_the_callers_random_state_is_left_alone():
    before = torch.get_rng_state()
    fit(small_spec(), GRAPH)
    assert torch.equal(before, torch.get_rng_state())


def test_a_checkpoint_may_run_for_longer_but_not_with_other_settings_or_data():
    state = first_checkpoint(small_spec())
    assert fit(small_spec(train__epochs=6), GRAPH, resume=state).progress.epoch == 6
    with pytest.raises(InputError, match=r"train\.lr: .* 0\.02, not 0\.5"):
        fit(small_spec(train__lr=0.5), GRAPH, resume=state)
    with pytest.raises(InputError, match="dataset"):
        fit(small_spec(), small_graph(1), resume=state)


def test_a_cut_off_checkpoint_is_refused(tmp_path):
    path = tmp_path / "state"
    first_checkpoint(small_spec()).save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(FormatError, match="not a whole checkpoint"):
        Checkpoint.load(path)
