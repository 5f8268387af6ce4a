import pytest

from gcensor_core.base.errors import FormatError
from gcensor_service.tracking.registry import LONGEST_TAG, Card


def card(classes, **fields):
    metrics = {"accuracy": 0.5} | {f"recall/{number}": 0.123456789 for number in range(classes)}
    texts = dict.fromkeys(["job", "trial", "dataset", "fingerprint", "method"], "x")
    scores = {"val": metrics, "test": metrics, "baselines": {"majority": metrics}, "quality": None}
    return Card(best_of_job=True, params={}, seed=0, **texts, **scores, **fields)


def test_a_card_fits_its_tag_however_many_classes_there_are():
    assert Card.from_tag(card(10).to_tag()) == card(10)
    assert len(card(1000).to_tag()) <= LONGEST_TAG
    assert Card.from_tag(card(1000).to_tag()) == card(0)


def test_a_newer_card_asks_for_an_upgrade():
    with pytest.raises(FormatError, match="Upgrade gcensor"):
        Card.from_tag(card(2, format=2).to_tag())


def test_a_card_that_is_cut_short_keeps_the_metric_that_it_leads_with():
    metrics = {f"pr_auc/class {number}": 0.5 for number in range(500)} | {"accuracy": 0.9}
    about = {"job": "j", "trial": "t", "dataset": "d", "fingerprint": "f", "method": "mlp"}
    scores = {"val": metrics, "test": metrics, "baselines": {"trees": metrics}, "quality": None}
    card = Card(**about, **scores, params={}, seed=0, best_of_job=True, metric="pr_auc/class 7")
    read = Card.from_tag(card.to_tag())
    assert read.test == read.baselines["trees"] == {"accuracy": 0.9, "pr_auc/class 7": 0.5}
