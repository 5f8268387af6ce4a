import io

from gcensor_service.base.schemas import Trial, Trials
from gcensor_service.workers.plots.sensitivity import sensitivity_figures
from made_up import cell, plan_of, results_of


def figures(grid, cells, trials=(), **spec):
    plan = plan_of(grid, **spec)
    return dict(sensitivity_figures(plan, results_of(plan, cells), Trials(trials=list(trials))))


def ticks(axes):
    return [label.get_text() for label in axes.get_xticklabels()]


def test_whole_objects_give_a_curve_for_each_setting_through_its_default():
    changes = [{}, {"alpha": 0.1}, {"alpha": 0.001}, {"tau": 0.2}]
    grid = {"method": [*({"name": "gcensor_paper"} | c for c in changes), {"name": "supervised"}]}
    found = figures(grid, [[0.5], [0.6], [0.4], [0.9], [0.3]])
    assert list(found) == ["grid-method.alpha", "grid-method.tau"]
    [axes] = found["grid-method.alpha"].axes
    assert ticks(axes) == ["0.001", "0.01", "0.1"]
    assert [list(line.get_ydata()) for line in axes.lines] == [[0.4, 0.5, 0.6], [0.3, 0.3]]


def test_two_settings_give_a_heat_map_with_a_gap_for_a_failed_cell():
    grid = {"method.edge_drop": [0.1, [0.2, 0.4]], "method.feature_drop": [0.1, 0.2, 0.3]}
    cells = [[0.1], [0.2], [0.3], [0.4], [0.5], cell([], failure="error")]
    found = figures(grid, cells, method={"name": "gca"})
    axes = found["grid-method.edge_drop-by-method.feature_drop"].axes[0]
    assert axes.images[0].get_array().tolist() == [[0.1, 0.4], [0.2, 0.5], [0.3, None]]
    assert ticks(axes) == ["0.1", "0.2/0.4"]


def test_trials_are_plotted_by_their_validation_metric():
    trials = [
        Trial(id="t", state=state, cell=0, seed=0, params={"train.lr": lr}, val=val)
        for state, lr, val in [
            ("succeeded", 0.01, {"loss": 0.3, "accuracy": 0.9}),
            ("pruned", 0.001, {"loss": 0.7, "accuracy": 0.5}),
            ("failed", 0.1, {}),
        ]
    ]
    search = {"metric": "loss", "space": {"train.lr": {"loguniform": [0.001, 0.1]}}}
    [axes] = figures({}, [[0.5]], trials, search=search)["search-train.lr"].axes
    dots = [dot for line in axes.lines for dot in line.get_xydata().tolist()]
    assert dots == [[0.01, 0.3], [0.001, 0.7]]
    assert (axes.get_xscale(), axes.get_ylabel()) == ("log", "validation loss")


def test_a_class_is_neither_a_path_nor_a_formula():
    grid = {"train.class_weights": [{"/$\\x$": weight} for weight in (1, 2)]}
    [(name, figure)] = figures(grid, [[0.5], [0.6]]).items()
    assert name == "grid-train.class_weights.___x_"
    figure.savefig(io.BytesIO())  # an unknown formula would raise


def test_nothing_is_drawn_for_names_flags_and_seeds():
    grid = {"method.evidence": [True, False], "encoder.name": ["gat", "gin"], "split.seed": [0, 1]}
    assert figures(grid, [[0.5]] * 8) == {}
