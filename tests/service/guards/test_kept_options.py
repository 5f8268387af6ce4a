"""A dataset's next version is read as the last one was."""

import json

import pytest
from sqlalchemy import text

from gcensor_service.cli import main
from live import refusal
from own_data import upload

EDGES = "source,target,amount\n" + "".join(f"n{i},n{i + 1},{i % 7}\n" for i in range(29))


def nodes(*columns):
    cells = {"id": "n{0}", "status": "{1}", "leak": "{1}", "size": "{2}", "label": "{3}"}
    row = ",".join(cells[column] for column in columns)
    rows = [row.format(i, ["ok", "fraud"][i % 2], i % 5, "abc"[i % 3]) for i in range(30)]
    return "\n".join([",".join(columns), *rows])


FIRST = nodes("id", "status", "leak", "size", "label")
MOVED = nodes("id", "leak", "size", "status", "label")


def send(api, name, table, **options):
    response = upload(api, name, table, EDGES, **options)
    assert response.status_code == 201, response.text
    found = response.json()
    return found, {c["column"] for c in found["feature_columns"] + found["edge_columns"]}


def test_options_are_kept_until_they_are_replaced_or_sent_empty(api):
    stated = {"label_column": "status", "ignore_columns": "leak", "directed": False}
    first, _ = send(api, "kept", FIRST, **stated)
    assert (first["options"], first["kept_options"]) == (stated, [])
    second, columns = send(api, "kept", MOVED, directed="true")
    assert second["options"] == stated | {"directed": True} and "leak" not in columns
    assert sorted(second["kept_options"]) == ["ignore_columns", "label_column"]
    third, columns = send(api, "kept", MOVED, ignore_columns="", directed="")
    assert third["options"] == {"label_column": "status"} and "leak" in columns
    assert api.get("/datasets/kept/versions")["versions"] == [first, second, third]
    api.http.delete("/datasets/kept")
    assert send(api, "kept", FIRST)[0]["options"] == {}


@pytest.mark.parametrize("restated", [False, True])
def test_an_ignored_column_may_be_absent_and_is_still_ignored_when_it_returns(api, restated):
    name, stated = f"absent-{restated}", {"ignore_columns": "nodes.leak, size, edges.amount"}
    send(api, name, FIRST, label_column="status", **stated)
    found, columns = send(api, name, nodes("id", "status", "label"), **stated if restated else {})
    assert sum("which these files lack" in warning for warning in found["warnings"]) == 2
    assert columns == send(api, name, MOVED)[1] == {"label"}
    assert "no column 'laek'" in refusal(
        upload(api, name, FIRST, EDGES, ignore_columns="laek"), 422
    )


def test_a_week_without_the_kept_label_column_has_no_labels_and_the_next_has_them_again(api):
    first, _ = send(api, "relabelled", FIRST, label_column="status")
    second, _ = send(api, "relabelled", nodes("id", "size", "label"))
    assert not second["class_counts"] and "lack the label column" in second["warnings"][-1]
    assert send(api, "relabelled", FIRST)[0]["class_counts"] == first["class_counts"]


@pytest.mark.parametrize("recorded", [True, False])
def test_the_same_columns_are_meant_after_they_change_places(api, recorded):
    name = f"moved-{recorded}"
    send(api, name, FIRST, label_column="2", ignore_columns="3")
    if not recorded:
        with api.services.database.engine.begin() as connection:
            forget = text("UPDATE datasets SET options = NULL WHERE name = :name")
            connection.execute(forget, {"name": name})
        assert api.get(f"/datasets/{name}")["options"]["ignore_columns"] == "leak"
    found, columns = send(api, name, MOVED)
    assert found["options"] == {"label_column": "status", "ignore_columns": "leak"}
    assert columns == {"size", "label", "amount"}


def test_the_command_line_keeps_clears_and_lists(api, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("GCENSOR_TOKEN", "may-write")
    (tmp_path / "n.csv").write_text(MOVED), (tmp_path / "e.csv").write_text(EDGES)
    send(api, "typed", FIRST, label_column="status", ignore_columns="leak")

    def run(*arguments):
        with pytest.raises(SystemExit, match="0"):
            main([*arguments, f"--url={api.url}"])
        return capsys.readouterr().out

    files = f"--nodes={tmp_path / 'n.csv'}", f"--edges={tmp_path / 'e.csv'}"
    said = run("upload", "typed", *files, "--ignore-columns", "")
    assert "Kept from the version before: label_column = status\n" in said
    listed = json.loads(run("datasets", "typed", "--versions", "--json"))["versions"]
    assert ["ignore_columns" in version["options"] for version in listed] == [True, False]
