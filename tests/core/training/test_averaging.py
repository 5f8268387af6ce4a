import pytest
import torch

from gcensor_core.training.averaging import RECENCY, WeightAverage


def test_the_average_follows_the_recent_steps_and_leaves_the_weights_as_they_were():
    layer = torch.nn.Linear(1, 1)
    average = WeightAverage(layer, enabled=True)
    for step in range(1, 701):
        layer.bias.data.fill_(step + 50 * (-1) ** step)
        average.update()
    with average.in_place():
        assert layer.bias.item() == pytest.approx(700 * RECENCY / (RECENCY + 1), abs=2)
    assert layer.bias.item() == 750
