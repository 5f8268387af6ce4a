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
        Card.from_tag(card(2, format=3).to_tag())


def test_a_card_that_is_cut_short_keeps_the_metric_that_it_leads_with():
    read = Card.from_tag(card(1000, metric="recall/7").to_tag())
    assert read.test == read.baselines["majority"] == {"accuracy": 0.5, "recall/7": 0.123456789}


def test_a_card_with_long_warnings_keeps_as_many_as_fit():
    warnings = [letter * 3000 for letter in "abc"]
    assert Card.from_tag(card(2, warnings=warnings).to_tag()).warnings == warnings[:2]
