import csv
import json

import pyarrow.parquet as pq
import pytest

import weeks
from gcensor_core import Predictor, decide, fit
from gcensor_service.base.schemas import BatchRequest
from gcensor_service.workers.batch.table import score_rows, write_tables
from support import small_spec

REQUEST = BatchRequest(reasons=True, embeddings=False)


@pytest.fixture(scope="module")
def predictor():
    """With a cut, on a graph that orders its classes differently. Its texts look like formulas."""
    accounts, payments = weeks.tables(80, prefix="=")
    accounts = accounts.assign(channel="@" + accounts["channel"])[["id", "label", "channel"]]
    tables = accounts.rename(columns={"channel": "+channel"}), payments[["source", "target"]]
    first, second = (weeks.graph_from(*tables, weeks.CLASSES[::step]) for step in (1, -1))
    model = Predictor(fit(small_spec(train__epochs=2), first), first)
    return weeks.applied(Predictor(decide(model, {"class": "fraud", "share": 0.5}), first), second)


@pytest.fixture(scope="module")
def chunks(predictor):
    return [score_rows(predictor, rows, REQUEST) for rows in (range(1), range(1, 8))]


def test_a_row_holds_the_served_answer_and_its_reasons(predictor, chunks, tmp_path):
    write_tables(chunks, tmp_path / "scores", "parquet")
    rows, threshold = pq.read_table(tmp_path / "scores").to_pylist(), predictor.bundle.cut.threshold
    accounts = weeks.tables(80)[0]
    assert [row["known_label"] or "" for row in rows] == accounts["label"][:8].fillna("").tolist()
    assert {row["label"] for row in rows} == set(weeks.CLASSES)
    for row in rows:
        assert (row["label"] == "fraud") == (row["probability_fraud"] >= threshold)
        assert f"'{row['node']}' as '{row['label']}'" in row["summary"]
        parts = [row[f"reason{place}_contribution"] or 0 for place in range(1, 6)]
        total = row["baseline"] + sum(parts) + row["other_contributions"]
        assert total == pytest.approx(row["log_odds"], abs=1e-5)
    assert rows[0]["reason1_column"] == predictor.reasons(rows[0]["node"]).columns[0].column
    row = next(row for row in rows if row["counterfactual_edges"])
    [without] = predictor.predict(
        [row["node"]], json.loads(row["counterfactual_edges"])
    ).predictions
    assert row["counterfactual_label"] == without.label != row["label"]
    assert row["counterfactual_probability"] == without.probabilities[without.label]


def test_no_text_of_the_reasons_is_a_formula_in_a_spreadsheet(chunks, tmp_path):
    write_tables(chunks, tmp_path / "scores", "csv")
    with (tmp_path / "scores").open(newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=0", "'+channel"} <= cells and cells & {"'@App", "'@Web"}
    assert not any(cell.startswith(("=", "+", "@")) for cell in cells)
