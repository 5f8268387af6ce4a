import pytest
import yaml

from gcensor_core import Spec
from gcensor_core.base.errors import InputError
from gcensor_core.methods import METHODS
from gcensor_core.spec.grid import expand
from support import ROOT


def cells(text):
    return expand(Spec.parse({"dataset": "planted"} | yaml.safe_load(text)))


@pytest.mark.parametrize(
    ("text", "field", "cure"),
    [
        ("dataset: null", "dataset", "string"),
        ("seed: 1", "seed", "Did you mean 'seeds'"),
        ("name: a/b", "name", "letters"),
        ("seeds: [1, 1]", "seeds", "once"),
        ("seeds: [-1]", "seeds.0", "greater than or equal to 0"),
        ("train: {epoch: 3}", "train.epoch", "Did you mean 'epochs'"),
        ("train: {lr: .nan}", "train.lr", "finite"),
        ("train: {fanout: 0}", "train.fanout", "greater than or equal to 1"),
        ("encoder: {layers: 5}", "encoder.layers", "less than or equal to 4"),
        ("encoder: {name: gat, hidden: 10}", "encoder.hidden", "multiple"),
        ("encoder: gat", "encoder", "`{name: gat}`"),
        ("split: time", "split", "`{kind: time}`"),
        ("train: 5", "train", "Its settings are: epochs"),
        ("search: [1]", "search", "Its settings are: trials"),
        ("resources:", "resources", "Its settings are: cpus"),
        ("seeds: 3", "seeds", "such as [3]"),
        ("grid: [train.lr]", "grid", "`{name: value}`"),
        ("grid: {train: {lr: [1]}}", "grid.train", "with dots"),
        ("search: {space: {train.lr: [1, 2]}}", "search.space.train.lr", "`{choice: [1, 2]}`"),
        ("search: {space: {train: {lr: [1]}}}", "search.space.train.lr", "has dots"),
        ("search: {space: {train.lr: {uniform: [1]}}}", "search.space.train.lr.uniform", "two"),
        ("method: gcensor", "method", "{name: gcensor}"),
        ("method: {name: g-censor}", "method.name", "Did you mean 'gcensor'"),
        ("method: {name: [a]}", "method.name", "choices"),
        ("method: {name: supervised, beta: 1}", "method.beta", "Unknown field"),
        ("method: {tau: 0}", "method.tau", "greater than 0"),
        ("split: {train: 0.6, val: 0.4}", "split.val", "below 1"),
        ("split: {seed: sometimes}", "split.seed", "per_seed"),
        ("split: {seed: -1}", "split.seed", "per_seed"),
        ("resources: {gpus: 1.5}", "resources.gpus", "whole number"),
        ("grid: {train.lr: []}", "grid.train.lr", "at least 1"),
        ("grid: {train.rate: [1]}", "grid.train.rate", "Unknown field"),
        ("grid: {train.lr: [0.1, -1]}", "grid.train.lr", "greater than 0"),
        ("grid: {train.lr.x: [1]}", "grid.train.lr.x", "number"),
        ("grid: {method: [{name: nope}]}", "grid.method", "no method 'nope'"),
        ("grid: {resources.cpus: [1, 2]}", "grid.resources.cpus", "cannot vary"),
        ("search: {metric: test_accuracy}", "search.metric", "'accuracy'"),
        ("search: {space: {split.seed: {randint: [0, 9]}}}", "search.space.split.seed", "cannot"),
        ("search: {space: {train.lr: {}}}", "search.space.train.lr", "exactly one"),
        ("search: {space: {train.lr: {uniform: [2, 1]}}}", "search.space.train.lr.uniform", "low"),
        (
            "search: {space: {train.lr: {uniform: [0, 1]}}}",
            "search.space.train.lr",
            "greater than 0",
        ),
        (
            "search: {space: {encoder.hidden: {uniform: [8, 64]}}}",
            "search.space.encoder.hidden",
            "integer",
        ),
        ("search: {space: {method.name: {choice: [mlp]}}}", "search.space.method.name", "grid"),
        ("search: {space_by_method: {gcensr: {}}}", "search.space_by_method.gcensr", "'gcensor'"),
        (
            "{method: {name: mlp}, search: {space: {method.beta: {uniform: [0, 1]}}}}",
            "search.space.method.beta",
            "space_by_method",
        ),
        (
            "{grid: {train.lr: [0.1]}, search: {space: {train.lr: {choice: [1]}}}}",
            "search.space.train.lr",
            "in the grid as well",
        ),
    ],
)
def test_a_bad_spec_names_the_field_and_the_cure(text, field, cure):
    with pytest.raises(InputError) as caught:
        cells(text)
    assert caught.value.field == field
    assert cure in caught.value.message


def test_a_grid_gives_one_cell_for_each_combination():
    found = cells("grid: {encoder.name: [sage, gin], train.lr: [0.1, 0.2]}")
    assert [(cell.spec.encoder.name, cell.spec.train.lr) for cell in found] == [
        tuple(cell.params.values()) for cell in found
    ]
    assert len({cell.spec.model_dump_json() for cell in found}) == 4


def test_a_huge_grid_is_refused_before_it_is_expanded():
    with pytest.raises(InputError, match="1000000000 cells"):
        cells(str({"grid": {f"train.{key}": list(range(1000)) for key in ("a", "b", "c")}}))


def test_stated_method_settings_reach_the_methods_that_have_them():
    text = "{method: {beta: 0.2, keep: 0.3}, grid: {method.name: [mlp, gcensor_paper, gcensor]}}"
    mlp, paper, ours = (cell.spec.method for cell in cells(text))
    assert mlp.model_dump() == {"name": "mlp", "protocol": "joint"}
    assert (paper.beta, paper.alpha) == (0.2, METHODS["gcensor_paper"].Config().alpha)
    assert (ours.beta, ours.keep) == (0.2, 0.3)


def test_a_whole_object_replaces_its_section():
    [cell] = cells("{method: {beta: 0.2}, grid: {method.tau: [0.5], method: [{keep: 0.3}]}}")
    assert cell.spec.method == METHODS["gcensor"].Config(keep=0.3, tau=0.5)


def test_a_method_searches_the_shared_space_and_its_own():
    own = "{gcensor: {method.beta: {choice: [1]}}}"
    search = f"{{space: {{train.lr: {{choice: [1]}}}}, space_by_method: {own}}}"
    found = cells(f"{{grid: {{method.name: [mlp, gcensor]}}, search: {search}}}")
    assert [list(cell.space) for cell in found] == [["train.lr"], ["train.lr", "method.beta"]]


def test_the_default_space_leaves_grid_settings_alone():
    [cell] = cells("{grid: {train.lr: [0.1]}, search: {trials: 2}}")
    assert list(cell.space) == ["encoder.dropout"]


def test_settings_in_a_search_space_can_be_set_by_dotted_key():
    spec = Spec(dataset="planted").with_values({"search.space.train.lr": {"choice": [0.1]}})
    assert spec.search.space["train.lr"].choice == (0.1,)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").rglob("*.yaml")), ids=lambda p: p.name)
def test_every_ready_spec_is_valid_and_survives_json(path):
    spec = Spec.parse(yaml.safe_load(path.read_text()))
    assert expand(spec)
    assert Spec.model_validate_json(spec.model_dump_json()).model_dump() == spec.model_dump()
