"""OpenAPI examples for new versions, cuts and comparisons."""

from typing import Any

from gcensor_core.answers.comparison import MetricDifference, SettingDifference
from gcensor_core.answers.decision import RankedNode, TradeOffPoint
from gcensor_service.api.examples import JOB
from gcensor_service.base import schemas

VERSION_REQUESTS: dict[str, Any] = {
    "apply": {"summary": "The same weights on a newer dataset", "value": {"dataset": "accounts/2"}},
    "decide": {
        "summary": "An operating point",
        "value": {"decision": {"class": "fraud", "recall": 0.8}},
    },
}
VERSION_JOB = JOB.model_copy(
    update={
        "kind": "version",
        "name": "accounts",
        "datasets": ["accounts/1", "accounts/2"],
        "metric": "pr_auc",
        "progress": schemas.Progress(trials_done=0, trials_total=0, seeds_done=0, seeds_total=0),
        "spec": {"model": "accounts/1", "dataset": "accounts/2"},
    }
)
TRADE_OFF = schemas.ServedTradeOff(
    model="accounts/1",
    label="fraud",
    nodes=160,
    positives=16,
    points=[
        TradeOffPoint(threshold=0.81, precision=1, recall=0.5, share=0.05, share_of_all=0.04),
        TradeOffPoint(threshold=0.34, precision=0.75, recall=0.75, share=0.1, share_of_all=0.09),
    ],
    threshold=None,
)
TOP_NODES = schemas.ServedTopNodes(
    model="accounts/1",
    label="fraud",
    unlabelled=200,
    predicted=17,
    nodes=[RankedNode(id="007", probability=0.98, predicted="fraud", degree=12)],
)
COMPARISON = schemas.ServedComparison(
    champion="accounts/2",
    challenger="accounts/3",
    dataset="accounts/2",
    verdict="The challenger is better. On the 180 nodes that neither has learnt from, ...",
    metric="pr_auc",
    better="challenger",
    nodes=180,
    left_out=820,
    metrics=[
        MetricDifference(
            metric="pr_auc",
            champion=0.71,
            challenger=0.86,
            difference=0.15,
            low=0.04,
            high=0.27,
            better="challenger",
        )
    ],
    settings=[
        SettingDifference(setting="trained_on", champion="accounts/1", challenger="accounts/2")
    ],
    warnings=[],
)
