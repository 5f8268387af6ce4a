import pytest
import yaml

from gcensor_core.sources.catalog import BUILT_IN
from gcensor_service.comparison.published import publications
from made_up import cell, compared
from support import ROOT

PAPER = {"lr": 0.01, "batch_size": 64, "fanout": 64}


def figures(metric="accuracy", **spec):
    return compared({}, [[0.5]], metric, **spec).comparison.standings[0].published


def test_every_row_has_a_figure_for_each_built_in_dataset_of_its_source():
    for source in publications():
        assert {column["dataset"] for column in source.columns} <= set(BUILT_IN)
        assert {len(row.figures.split()) for row in source.rows} == {len(source.columns)}


def test_a_figure_needs_the_same_method_protocol_encoder_split_and_dataset():
    gca, probe = {"name": "gca"}, {"name": "gca", "protocol": "linear_probe"}
    for spec, means in [
        ({"method": gca}, [0.925]),
        ({"method": gca, "encoder": {"name": "gin"}}, [0.9275]),
        ({"method": gca, "split": {"kind": "cluster"}}, [0.7612]),
        ({"method": probe}, [0.9249]),
        ({"method": probe | {"topology": "uniform"}}, [0.922]),
        ({"method": {"name": "supervised"}, "encoder": {"name": "gat"}}, [0.9288, 0.9256]),
        ({"method": gca, "split": {"kind": "degree"}}, []),
        ({"method": gca, "dataset": "photo/1"}, []),  # an upload
        ({"method": gca, "search": {"space": {"encoder.name": {"choice": ["gin"]}}}}, []),
        ({"method": {"name": "gcensor"}}, []),  # not the paper's method
    ]:
        assert [found.mean for found in figures(**{"dataset": "photo"} | spec)] == means, spec


def test_what_is_not_like_for_like_is_said():
    spec = {"dataset": "photo", "method": {"name": "mvgrl"}}
    [found] = figures(**spec, train=PAPER)
    assert (found.failure, found.mean, found.differences) == ("out_of_memory", None, [])
    assert "no label share" in found.caveat
    [timed] = figures("seconds_per_epoch", **spec, train=PAPER | {"lr": 0.5})
    assert "V100" in timed.caveat and timed.differences == ["train.lr is 0.5 here and 0.01 there"]


def test_the_cells_of_table_3_give_its_own_gain_row():
    """Which checks the definition, the order of the blocks and much of the transcription."""
    spec = yaml.safe_load((ROOT / "configs/paper/table3.yaml").read_text()) | {"search": None}
    spec["grid"]["method.name"].remove("gcensor")
    blank = compared(cells=[[0.5]] * 192, **spec).comparison.standings
    printed = [standing.published[0] for standing in blank]
    cells = [cell([p.mean] if p.mean else [], failure=p.failure) for p in printed]
    shifts = compared(cells=cells, **spec).comparison.shifts
    assert len(shifts) == 8
    for shift in shifts:
        assert shift.gains["gcensor_paper"] == pytest.approx(shift.published_gain, abs=1e-4)
