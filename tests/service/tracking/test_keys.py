from hypothesis import example, given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric, _validate_param

from gcensor_service.tracking.keys import metric_key, param_key

KINDS = ["recall", "val/pr_auc", "test_roc_auc", "best_val_precision", "loss"]
LABELS = st.text("a1 ./\\>_é\n$") | st.text()


@given(st.lists(LABELS, unique=True))
@example([">50K", "<50K", "_50K", "", ".", "..", "a/", "a//b", "x" * 300, "x" * 301])
def test_every_class_gets_keys_of_its_own_that_mlflow_accepts(labels):
    metrics = {metric_key(f"{kind}/{label}") for kind in KINDS for label in labels}
    params = {param_key(f"grid.train.class_weights.{label}") for label in labels}
    assert (len(metrics), len(params)) == (len(KINDS) * len(labels), len(labels))
    for key in metrics:
        _validate_metric(key, 1.0, 0, 0)
    for key in params:
        _validate_param(key, "1")


def test_plain_names_stay_and_so_do_the_keys_of_earlier_runs():
    for name in ("seconds", "val/accuracy", "val/recall/Zoë 2", "test_pr_auc/fraud"):
        assert metric_key(name) == name
    assert param_key("grid.train.lr") == "grid.train.lr"
    assert metric_key("val/recall/1.5").startswith("val/recall/1_5-")
    assert metric_key(metric_key("val/recall/1.5")) == metric_key("val/recall/1.5")
