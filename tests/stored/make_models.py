"""Store small models as this version does, each with its graph and with what it answers.

    python tests/stored/make_models.py FOLDER

It adds `graphs`, `models`, a logged `mlflow-model` and its `card.json`. make.py stores the rest.
"""

import json
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import numpy as np
import pandas as pd
import pyarrow as pa

import own_data
from gcensor_core import (
    Graph,
    Predictor,
    Spec,
    apply_model,
    decide,
    export_model,
    fit,
    read_graph,
    report_version,
)
from gcensor_service.node.telemetry import disable_telemetry
from gcensor_service.storage.storage import Storage
from stored.questions import answers
from support import ENCODERS, small_graph

SMALL = {"encoder.hidden": 4, "encoder.heads": 2, "train.epochs": 8, "train.lr": 0.02}
SCORER = {"method.scorer_heads": 1, "method.scorer_width": 4}
MODELS = {
    **{name: ("arrays", SCORER | {"encoder.name": name, "train.fanout": 6}) for name in ENCODERS},
    "positive": ("arrays", SCORER | {"method.predict_on": "positive"}),
    "paper": ("arrays", SCORER | {"method.name": "gcensor_paper", "encoder.layer_norm": True}),
    "supervised": ("arrays", {"method.name": "supervised", "encoder.residual": True}),
    "mlp": ("arrays", {"method.name": "mlp"}),
    "grace": ("arrays", {"method": {"name": "grace", "protocol": "linear_probe", "projector": 4}}),
    "deepwalk": ("arrays", {"method.name": "deepwalk"}),
    "gate": ("edges", {"method.scorer": "gate"}),
    "agreement": ("featureless", {"method.scorer": "agreement"}),
    "table": ("table", {"train.class_weights": "balanced"}),
    "time": ("table", SCORER | {"split": {"kind": "time"}}),
    "featureless": ("featureless", {}),
    "edges": ("edges", {"split": {"kind": "time"}, "train.class_weights": {"b": 3}}),
}


def with_edge_data(graph):
    """Its pairs as typed, directed, dated and partly repeated edges with columns."""
    rng = np.random.default_rng(0)
    ends = graph.edge_index[:, rng.integers(len(graph.indices), size=160)]
    columns = {
        "amount": (rng.lognormal(3, 1, 160) * (1 + graph.y[ends[0]])).round(2),
        "channel": rng.choice(["card", "cash", "wire"], 160),
    }
    return Graph.from_edges(
        ends,
        graph.x[:, :4],
        graph.y,
        classes=graph.classes,
        time=np.arange(graph.num_nodes),
        edge_type=rng.choice(["pays", "rates"], 160),
        edge_time=ends.max(0) + rng.integers(10, size=160),
        edge_columns=pa.table(columns),
    )


def graphs(scratch):
    small = small_graph()
    x = small.x * np.where(np.arange(small.num_features), 1, 50)  # one column in other units
    yield "arrays", Graph.from_edges(small.edge_index, x, small.y, classes=small.classes)

    yield "edges", with_edge_data(small)

    (scratch / "edges.csv").write_text(own_data.EDGES + "007,n80\nn3,007\n7,n50\n")
    (scratch / "nodes.csv").write_text(own_data.NODES)
    nodes = pd.read_csv(scratch / "nodes.csv", dtype=str, keep_default_na=False)
    nodes[["id", "label"]].to_csv(scratch / "bare.csv", index=False)
    yield "featureless", read_graph(scratch / "bare.csv", scratch / "edges.csv")[0]

    rows = range(len(nodes))
    nodes["opened"] = [f"2024-{1 + row % 12:02}-{1 + row % 28:02}" for row in rows]
    nodes["seen"] = [row * 7 % 100 for row in rows]
    nodes["tags"] = [["a;b", "b;c", "c", ""][row % 4] for row in rows]
    nodes["active"] = [["true", "false", ""][row % 3] for row in rows]
    nodes["note"] = [f"paid {['late', 'early'][row % 2]} in week {row % 31} of it" for row in rows]
    nodes.to_csv(scratch / "nodes.csv", index=False)
    yield "table", read_graph(scratch / "nodes.csv", scratch / "edges.csv", time_column="seen")[0]


def log_to_mlflow(bundle, graph, scratch, folder):
    disable_telemetry()  # before MLflow is imported
    import mlflow

    from gcensor_service.tracking.artifacts import DATASETS_TAG
    from gcensor_service.tracking.registry import Card, Registry

    uri, storage = f"sqlite:///{scratch}/mlflow.db", Storage(scratch / "storage")
    mlflow.set_tracking_uri(uri)  # with no server, registering looks the logged model up by this
    client = mlflow.MlflowClient(uri, uri)
    client.create_experiment("datasets", str(scratch / "shared"), {DATASETS_TAG: "true"})
    run = client.create_run(client.create_experiment("table", str(scratch / "artifacts")))
    bundle.save(scratch / "storage/bundles/job/fit")
    about = {"job": "job", "trial": "fit", "dataset": "table", "method": "gcensor", "seed": 0}
    empty = {"params": {}, "val": {}, "test": {}, "baselines": {}, "quality": None}
    about |= {"metric": bundle.spec.train.monitor, "chosen": bundle.chosen}
    card = Card(**about, **empty, best_of_job=True, fingerprint=storage.pin(graph))
    Registry(uri).register("table", run.info.run_id, card, storage)
    shutil.copytree(next(scratch.glob("artifacts/**/MLmodel")).parent, folder)
    manifest = folder / "MLmodel"
    text = manifest.read_text().replace(str(scratch), "/data")  # where it was made is of no use
    manifest.write_text(re.sub(r"model_code_path: .*/", "model_code_path: /data/", text))
    (folder.parent / "card.json").write_text(card.to_tag())


def store_applied(bundle, graph, folder):
    """With a cut and on a newer graph, both as a folder and as an export."""
    y = np.where(np.arange(graph.num_nodes) % 7 == 0, -1, graph.y)
    (newer := replace(graph, y=y)).save(folder / "graphs/newer")
    cut = decide(Predictor(bundle, graph), {"class": "b", "recall": 0.5})
    applied = apply_model(Predictor(cut, graph), newer)
    applied.save(folder / "models/applied/bundle")
    export_model(applied, newer, folder / "applied.gcensor")
    found = {"graph": "newer", "answers": answers(Predictor(applied, newer))}
    (folder / "models/applied/expected.json").write_text(json.dumps(found))
    report = report_version(Predictor(applied, newer))
    (folder / "models/applied/report.json").write_text(report.model_dump_json())


def main(folder, scratch):
    stored = dict(graphs(scratch))
    for name, graph in stored.items():
        graph.save(folder / "graphs" / name)
    for name, (dataset, values) in MODELS.items():
        graph = stored[dataset]
        bundle = fit(Spec(dataset=dataset).with_values(SMALL | values), graph)
        bundle.save(folder / "models" / name / "bundle")
        found = {"graph": dataset, "answers": answers(Predictor(bundle, graph))}
        (folder / "models" / name / "expected.json").write_text(json.dumps(found))
        if name == "edges":
            store_applied(bundle, graph, folder)
        if name == "table":
            log_to_mlflow(bundle, graph, scratch, folder / "mlflow-model")


with tempfile.TemporaryDirectory() as scratch:
    main(Path(sys.argv[1]).resolve(), Path(scratch))
