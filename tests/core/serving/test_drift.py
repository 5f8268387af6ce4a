import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gcensor_core import Graph, Predictor, decide, fit
from gcensor_core.evaluation.stability import stability
from gcensor_core.serving.drift import measure_drift
from support import small_graph, small_spec
from weeks import applied, graph_from, tables, trained


def drift_of(accounts, payments):
    drift = measure_drift(applied(trained(), graph_from(accounts, payments)))
    return drift, {column.column: column for column in drift.columns}


def test_another_sample_of_the_same_population_has_none():
    drift, columns = drift_of(*tables(seed=5))
    assert drift.level == "none" and drift.verdict.startswith("No drift")
    assert set(columns) == {
        *("balance", "channel", "opened", "type", "time", "amount", "fee"),
        *("degree", "predicted class"),
    }
    for column in drift.columns:
        assert np.allclose(np.sum([(b.then, b.now) for b in column.bins], 0), 1)
    assert measure_drift(trained()) is None


def test_shifts_blanks_and_new_categories_come_first():
    accounts, payments = tables(seed=5)
    accounts.loc[::3, "balance"], accounts.loc[::2, "channel"] = None, "Kiosk"
    drift, columns = drift_of(accounts, payments.assign(amount=payments["amount"] * 10))
    assert {column.column for column in drift.columns[:3]} == {"balance", "channel", "amount"}
    assert [c.score for c in drift.columns] == sorted(c.score for c in drift.columns)[::-1]
    assert drift.level == "large" and "the edge column 'amount'" in drift.verdict
    assert "'(missing)' went from 0.0% to 33.3%" in columns["balance"].summary
    assert "New values: 'Kiosk'" in columns["channel"].summary
    assert columns["fee"].level == "none"


def test_dates_that_move_on_are_no_alarm_but_dates_that_go_back_are():
    accounts, payments = tables()
    earlier = accounts.assign(opened=accounts["opened"] - pd.Timedelta(days=900))
    _, columns = drift_of(earlier, payments.assign(time=payments["time"] + 2e6))
    time, opened = columns["time"], columns["opened"]
    assert (time.moved_on, time.level, time.bins[-1].now) == (True, "none", 1)
    assert (opened.moved_on, opened.level) == (False, "large")
    assert opened.bins[0].label.startswith("before 2024-")


def test_a_new_cut_is_no_drift():
    child = applied(trained(inputs__labels=False), graph := graph_from(*tables()))
    decided = Predictor(decide(child, {"class": "fraud", "share": 0.75}), graph)
    [classes] = [c for c in measure_drift(decided).columns if c.of == "predictions"]
    assert (classes.psi, classes.bins[0].then, classes.bins[0].now) == (0, 0.75, 0.75)


def test_lists_texts_and_values_that_nearly_all_share_are_compared():
    base, rows = small_graph(nodes=200, edges=300), np.arange(200)

    def graph_of(late):
        columns = {
            "tags": [["a", "C" if late else "b"][: row % 3] or None for row in rows],
            "note": [f"paid {'late' if late else 'early'}"] * 200,
            "vector": [[row % 5, row % 7 + 9.0 * late] for row in rows],
            "active": rows >= (150 if late else 2),
        }
        table = pa.table(columns)
        text = table.schema.field("note").with_metadata({"gcensor.format": '{"kind": "text"}'})
        table = table.cast(table.schema.set(1, text))
        return Graph.from_edges(base.edge_index, None, base.y, table=table)

    parent = Predictor(fit(small_spec(train__epochs=1), graph_of(False)), graph_of(False))
    columns = {c.column: c for c in measure_drift(applied(parent, graph_of(True))).columns}
    large = {name for name, c in columns.items() if c.level == "large" and c.of == "nodes"}
    assert large == {"tags", "note", "vector[1]", "active"}
    assert "late" not in columns["note"].model_dump_json()


@pytest.mark.parametrize("sizes", [(20, 20), (5000, 10), (30, 5000), (300, 300)])
@pytest.mark.parametrize("shares", [[0.1] * 10, [0.97, 0.02, 0.009, 0.001]], ids=["even", "rare"])
def test_small_samples_raise_no_alarm_by_chance(sizes, shares):
    rng = np.random.default_rng(0)
    draws = zip(*(rng.multinomial(size, shares, 300) for size in sizes), strict=True)
    assert np.mean([stability(a, b, sizes, 5)[1] >= 0.1 for a, b in draws]) <= 0.01
