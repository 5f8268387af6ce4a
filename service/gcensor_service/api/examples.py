"""OpenAPI examples. Each is an instance of its own type, so that none can drift from it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from pydantic import BaseModel

from gcensor_core.answers import picks, profile, quality
from gcensor_core.answers.reasons import Contribution, Counterfactual, Importance, Reasons
from gcensor_core.answers.results import (
    Edge,
    EdgeRow,
    FeaturesOnly,
    Node,
    NodePrediction,
    Prediction,
    View,
    WhatIf,
)
from gcensor_core.answers.verdict import Verdict
from gcensor_core.spec.spec import Spec
from gcensor_service.base import schemas
from gcensor_service.comparison.compare import compare
from gcensor_service.comparison.entries import Outline, PlannedCell
from gcensor_service.presets import presets


def shown(
    example: BaseModel, status: int = 200, also: Sequence[str] = ()
) -> dict[int | str, dict[str, Any]]:
    """`also` are the route's other media types."""
    content = {"example": example.model_dump(mode="json")}
    return {status: {"content": {"application/json": content} | {kind: {} for kind in also}}}


def restore_nulls(document: dict[str, Any], router: APIRouter) -> None:
    """FastAPI drops every null from its document, which would leave the examples invalid."""
    for route in router.routes:
        if isinstance(route, APIRoute) and route.include_in_schema:
            [method] = list(route.methods or ())
            documented = document["paths"][route.path_format][method.lower()]["responses"]
            for status in route.responses.keys() & {200, 201, 202}:
                for kind, content in route.responses[status]["content"].items():
                    documented[str(status)]["content"][kind] |= content


def _stated(spec: dict[str, Any]) -> dict[str, Any]:
    return Spec.parse(spec).model_dump(mode="json", exclude_unset=True)


_SEARCH = _stated(
    {
        "name": "citations",
        "dataset": "cora_ml",
        "grid": {"method.name": ["supervised", "gcensor"]},
        "search": {"trials": 8, "space": {"train.lr": {"loguniform": [0.001, 0.02]}}},
        "seeds": [0, 1],
    }
)
SPECS: dict[str, Any] = {
    "smallest": {"summary": "One fit with the defaults", "value": _stated({"dataset": "planted"})},
    "search": {"summary": "Two methods, each with a search and two seeds", "value": _SEARCH},
}
PRESETS = schemas.Presets(presets=presets().presets[:1])
YAML_SPEC = {"schema": {"$ref": "#/components/schemas/Spec"}, "example": PRESETS.presets[0].yaml}

_WHEN = datetime(2026, 1, 5, 9, 30, tzinfo=UTC)
_CELL: schemas.Params = {"method.name": "gcensor"}
_CHOSEN: schemas.Params = {"train.lr": 0.004}
_VAL, _TEST = {"accuracy": 0.85, "loss": 0.52}, {"accuracy": 0.84, "loss": 0.55}
_BASELINES = {
    "majority": {"accuracy": 0.29},
    "features_only": {"accuracy": 0.69},
    "trees": {"accuracy": 0.81},
}
_SETTLED: schemas.Params = {"train.monitor": "accuracy"}

DATASET = schemas.Dataset(
    name="accounts",
    version=1,
    dataset="accounts/1",
    fingerprint="9c1d4e7a52b8f0366d2a41c7e95b08f3",
    created_at=_WHEN,
    nodes=1000,
    edges=4200,
    features=1,
    classes=2,
    labelled=800,
    warnings=["12 edges name a node that is not in the node table, and were left out."],
    columns=profile.Roles(id="account", label="status", source="payer", target="payee"),
    feature_columns=[profile.FeatureColumn(column="balance", kind="number", missing=0, width=1)],
    left_out=[profile.LeftOut(column="email", reason="It looks like an id.")],
    edge_rows=4250,
    dangling_edges=12,
    repeated_edges=38,
    self_edges=0,
    directed=True,
    direction="Edges are directed, because some edges are listed one way only.",
    parallel_edges=30,
    edge_columns=[profile.FeatureColumn(column="amount", kind="number", missing=0, width=1)],
    isolated_nodes=3,
    hubs=1,
    top_hubs=[profile.Hub(node="007", degree=130)],
    max_degree=130,
    class_counts={"fraud": 64, "honest": 736},
    split_counts=None,
    homophily=0.91,
    options={"label_column": "status"},
)
DATASET_VERSIONS = schemas.DatasetVersions(versions=[DATASET])
DATASETS = schemas.Datasets(datasets=[DATASET], built_in=["planted", "cora_ml"])

JOB = schemas.Job(
    id="5f2c9a1e07b3",
    kind="train",
    name="citations",
    datasets=["cora_ml"],
    state="running",
    metric="accuracy",
    progress=schemas.Progress(trials_done=5, trials_total=16, seeds_done=0, seeds_total=4),
    error=None,
    mlflow_url="http://127.0.0.1:5000/#/experiments/1/runs",
    created_at=_WHEN,
    started_at=_WHEN,
    finished_at=None,
    spec=_SEARCH,
)
BATCH_JOB = JOB.model_copy(
    update={
        "kind": "batch",
        "metric": None,
        "progress": schemas.Progress(
            trials_done=0, trials_total=0, seeds_done=0, seeds_total=0, nodes_total=2995
        ),
        "mlflow_url": None,
        "spec": {"model": "citations/2"} | schemas.BatchRequest().model_dump(),
    }
)
JOBS = schemas.Jobs(jobs=[JOB])
TRIALS = schemas.TrialsPage(
    trials=[
        schemas.Trial(
            id="cell1-trial3",
            state="running",
            cell=1,
            seed=0,
            params=_CELL | _CHOSEN,
            epoch=12,
            val=_VAL,
        )
    ]
)
CURVES = schemas.JobCurves(
    metric="val/accuracy",
    metrics=["loss/total", "val/accuracy", "val/loss"],
    curves=[
        schemas.Curve(
            id="cell1-trial3",
            epochs=[1, 2, 3],
            values=[0.61, 0.78, 0.85],
            mlflow_url="http://127.0.0.1:5000/#/experiments/1/runs/3b1f0c6e",
        )
    ],
)
_RESULTS = schemas.Results(
    cells=[
        schemas.CellResult(
            params=_CELL,
            state="succeeded",
            error=None,
            seeds=[0, 1],
            best_params=_CHOSEN,
            chosen=_SETTLED,
            val=schemas.summarise([_VAL, {"accuracy": 0.84, "loss": 0.54}]),
            test=schemas.summarise([_TEST, {"accuracy": 0.83, "loss": 0.56}]),
            baselines=schemas.summarise_each([_BASELINES] * 2),
            model="citations/2",
        )
    ]
)
_PLANNED = Spec.parse({"dataset": "cora_ml", "split": {}}).model_dump(mode="json")
RESULTS = compare(Outline(cells=[PlannedCell(spec=_PLANNED, space={})]), _RESULTS)
_VERDICT = Verdict(finding="sound", nodes=256, fall=0.21, fall_random=0.04)
_QUALITY = quality.Quality(
    part="test",
    verdict=_VERDICT,
    scorer=quality.ScorerHealth(kept=[0.41, 0.39], spread=0.25, collapsed=False),
    faithfulness=quality.Faithfulness(
        nodes=1200,
        shares=list(quality.SHARES),
        rankings={
            "probability": quality.HoldAndFlip(
                hold=[0.99, 0.99, 1, 1], flip=[0.05, 0.09, 0.18, 0.28]
            ),
            "gradient": quality.HoldAndFlip(hold=[1, 1, 1, 1], flip=[0.07, 0.11, 0.22, 0.34]),
            "random": quality.HoldAndFlip(
                hold=[0.89, 0.91, 0.95, 0.98], flip=[0.02, 0.03, 0.05, 0.08]
            ),
        },
    ),
    edge_auc=None,
)
MODEL = schemas.Model(
    name="citations",
    serving="citations/2",
    versions=[
        schemas.ModelVersion(
            model="citations/2",
            version=2,
            aliases=["champion"],
            job=JOB.id,
            dataset="cora_ml",
            method="gcensor",
            params=_CELL | _CHOSEN,
            chosen=_SETTLED,
            seed=0,
            val=_VAL,
            test=_TEST,
            baselines=_BASELINES,
            quality=_QUALITY,
            test_nodes=1200,
            test_set="b71e04c9a3d25f68",
            differs={"method.name": "gcensor", "train.lr": 0.004},
            importance=[Importance(column="mentions", of="edges", importance=0.9)],
            created_at=_WHEN,
        )
    ],
)
MODELS = schemas.Models(models=[MODEL])
USAGE = schemas.Usage(
    bytes=9_700_000,
    dataset_bytes=8_000_000,
    model_bytes=1_200_000,
    job_bytes=500_000,
    other_bytes=0,
    datasets=[
        schemas.DatasetUsage(
            datasets=[DATASET.dataset],
            fingerprint=DATASET.fingerprint,
            bytes=8_000_000,
            mlflow_bytes=4_000_000,
        )
    ],
    models=[
        schemas.ModelUsage(
            name="accounts",
            bytes=1_200_000,
            versions=[schemas.VersionUsage(model="accounts/1", bytes=1_200_000)],
        )
    ],
    jobs=[
        schemas.JobUsage(id=JOB.id, kind="train", name="accounts", state="succeeded", bytes=500_000)
    ],
)

_SURE = Prediction(label="Theory", probabilities={"Theory": 0.93, "Case_Based": 0.07})
_UNSURE = Prediction(label="Theory", probabilities={"Theory": 0.78, "Case_Based": 0.22})
_OTHER = Prediction(label="Case_Based", probabilities={"Theory": 0.41, "Case_Based": 0.59})
_NODE = NodePrediction(node="42", split="test", **dict(_SURE))
PREDICTION = schemas.ServedPrediction(model=MODEL.serving, **dict(_NODE))
PREDICTIONS = schemas.ServedPredictions(model=MODEL.serving, predictions=[_NODE], warnings=[])
_FOUND = picks.FoundNode(id="42", label="Theory", split="val", degree=5)
NODES = schemas.ServedNodes(model=MODEL.serving, classes=list(_SURE.probabilities), nodes=[_FOUND])
_PICK = picks.Suggestion(**dict(_FOUND), predicted="Theory", probability=0.93)
SUGGESTIONS = schemas.ServedSuggestions(
    model=MODEL.serving,
    classes=NODES.classes,
    sampled=256,
    confident=[_PICK],
    uncertain=[_PICK.model_copy(update={"id": "311", "probability": 0.52})],
    misclassified=[_PICK.model_copy(update={"id": "96", "label": "Case_Based"})],
    hubs=[_PICK.model_copy(update={"id": "2375", "degree": 246})],
)
EXPLANATION = schemas.ServedExplanation(
    node="42",
    split="test",
    model=MODEL.serving,
    prediction=_SURE,
    edges=[
        Edge(
            source="7",
            target="42",
            hop=1,
            probability=0.97,
            effect=1.32,
            effect_exact=True,
            view="positive",
            connected=True,
            direction="forward",
            types=("cites",),
            rows_total=1,
            rows=(
                EdgeRow(
                    source="7",
                    target="42",
                    type="cites",
                    time=1998,
                    columns={"mentions": 3},
                    added=False,
                ),
            ),
        )
    ],
    edges_total=1,
    nodes=[
        Node(id="42", distance=0, label="Theory"),
        Node(id="7", distance=1, label="Theory", label_is_input=True),
    ],
    positive_view=View(nodes=["42", "7"], edges=[("7", "42")], prediction=_SURE),
    negative_view=View(nodes=["42"], edges=[], prediction=_OTHER),
    features_only=FeaturesOnly(prediction=_UNSURE),
    verdict=_VERDICT,
    truncated=False,
    warnings=[],
    what_if=WhatIf(remove_edges=[("42", "96")], add_edges=[], new_nodes=[], real=_UNSURE),
    reasons=Reasons(
        label="Theory",
        baseline=-0.4,
        log_odds=2.6,
        columns=[
            Contribution(column="mentions", of="edges", value=3, typical=1.2, contribution=1.8),
            Contribution(column="pages", of="node", value=31, typical=12.5, contribution=1.2),
        ],
        counterfactual=Counterfactual(edges=[("7", "42")], prediction=_OTHER),
        summary="Node 42 is Theory (93%), mostly because of its edges' mentions. ...",
    ),
)
