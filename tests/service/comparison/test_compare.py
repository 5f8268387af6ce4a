import pytest
from scipy import stats

from gcensor_core.base.errors import InputError
from made_up import cell, compared

LOW, HIGH, NOISY = [0.70, 0.75, 0.80], [0.72, 0.771, 0.819], [0.75, 0.74, 0.81]
TWO = {"method.name": ["supervised", "gcensor"]}


def standings(*arguments, **options):
    return compared(*arguments, **options).comparison.standings


def baselines(*arguments, **options):
    return [s.difference and s.difference.baseline for s in standings(*arguments, **options)]


@pytest.mark.parametrize("values", [HIGH, NOISY])
def test_the_interval_is_that_of_a_paired_t_test(values):
    base, ours = standings(TWO, [LOW, values], baseline="supervised")
    test = stats.ttest_rel(values, LOW)
    assert ours.difference.interval == pytest.approx(tuple(test.confidence_interval(0.95)))
    assert ours.difference.tie == (test.pvalue > 0.05) == (values is NOISY)
    assert base.is_baseline and base.difference is None


def test_runs_are_paired_by_seed_and_a_partial_cell_is_not_ranked():
    partial = cell([0.81, 0.71], seeds=[2, 0], failure="out_of_time")
    ours = standings(TWO, [LOW, partial], baseline="supervised")[1]
    assert (ours.difference.pairs, ours.rank) == (2, None)
    assert ours.difference.interval == pytest.approx((0.01, 0.01))


def test_one_seed_gives_no_interval_and_no_rank():
    base, ours = standings(TWO, [[0.5], [0.9]], baseline="supervised")
    assert (ours.difference.mean, ours.difference.interval) == (pytest.approx(0.4), None)
    assert base.rank is ours.rank is None


@pytest.mark.parametrize(
    ("metric", "ranks"), [("accuracy", [4, 1, 1, 1]), ("loss", [4, 1, 1, 1]), ("kept", [None] * 4)]
)
def test_what_is_equal_or_cannot_be_told_from_the_best_shares_its_rank(metric, ranks):
    grid = {"method.name": ["supervised", "gcensor", "gca", "grace"]}
    found = standings(grid, [LOW, HIGH, NOISY, HIGH], metric)
    assert [(s.rank, s.tied) for s in found] == [(rank, rank == 1) for rank in ranks]


@pytest.mark.parametrize(
    ("grid", "second"),
    [
        ({"dataset": ["planted", "photo"]}, HIGH),
        ({"split.train": [0.1, 0.5]}, HIGH),
        ({"split.seed": [0, 1]}, HIGH),
        ({"method": [{"name": "gca"}, {"name": "gca", "protocol": "linear_probe"}]}, HIGH),
        (TWO, cell(HIGH, draw="another")),
    ],
)
def test_nothing_is_ranked_or_paired_across_datasets_splits_or_protocols(grid, second):
    found = standings(grid, [LOW, second], baseline="0")
    assert [(s.rank, s.difference) for s in found] == [(None, None)] * 2


def test_a_method_meets_the_baseline_and_its_rivals_under_its_own_encoder():
    grid, cells = {"encoder.name": ["sage", "gat"]} | TWO, [LOW, HIGH, [0.1] * 3, [0.2] * 3]
    assert baselines(grid, cells, baseline="supervised") == [None, 0, None, 2]
    assert baselines(grid, cells, baseline="1") == [1, None, 1, 1]
    assert [s.rank for s in standings(grid, cells)] == [2, 1, 2, 1]
    assert [s.rank for s in standings({"encoder.name": ["sage", "gat"]}, cells[:2])] == [2, 1]


def test_of_a_methods_variants_the_plainest_is_the_baseline():
    variants = [{"name": "gcensor", "alpha": 0}, {"name": "gcensor", "beta": 0}]
    grid = {"method": [*variants, {"name": "gcensor"}]}
    assert baselines(grid, [LOW] * 3, baseline="gcensor") == [2, 2, None]
    with pytest.raises(InputError, match=r"0 for gcensor \(alpha=0\); 1 for gcensor \(beta=0\)"):
        compared({"method": variants}, [LOW] * 2, baseline="gcensor")


def test_a_repeated_grid_value_keeps_a_row_of_its_own():
    found = standings({"method.name": ["mlp", "mlp"]}, [LOW, LOW])
    assert [standing.label for standing in found] == ["mlp", "mlp #2"]


def test_a_cluster_split_gets_the_change_of_the_base_gnns_and_the_gain_over_the_best_rival():
    grid = {"encoder.name": ["sage", "gat"], "method.name": ["supervised", "gca", "gcensor"]}
    cells = [cell([0.4], val=0.8), [0.5], [0.6], cell([0.6], val=0.5), [0.3], [0.54]]
    [shift] = compared(grid, cells, split={"kind": "cluster"}).comparison.shifts
    assert shift.change == pytest.approx((-0.5 + 0.2) / 2)
    assert shift.gains == {"gcensor": pytest.approx((0.2 - 0.1) / 2)}
    assert compared(grid, cells).comparison.shifts == []
