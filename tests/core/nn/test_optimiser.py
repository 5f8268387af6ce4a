from copy import deepcopy

import torch

from gcensor_core.nn.optimiser import AdamW


def test_it_takes_torchs_steps_and_goes_on_from_torchs_state():
    torch.manual_seed(0)
    expected = [torch.randn(3, 5), torch.randn(4), torch.randn(2)]
    fresh, resumed = deepcopy(expected), deepcopy(expected)
    reference = torch.optim.AdamW(expected, 0.1, weight_decay=0.3, fused=True)
    optimisers = reference, AdamW(fresh, 0.1, 0.3), AdamW(resumed, 0.1, 0.3)
    for step, used in enumerate([[1], [0, 1], [], [0], [0, 1]]):  # the last is never used
        if step == 2:
            optimisers[2].load_state_dict(deepcopy(reference.state_dict()))
        grads = {index: torch.randn_like(expected[index]) for index in used}
        for optimiser, weights in zip(optimisers, (expected, fresh, resumed), strict=True):
            optimiser.zero_grad()
            for index, grad in grads.items():
                weights[index].grad = grad.clone()
            optimiser.step()
    for optimiser, weights in zip(optimisers[1:], (fresh, resumed), strict=True):
        torch.testing.assert_close(weights, expected, rtol=0, atol=0)
        states = optimiser.state_dict()["state"], reference.state_dict()["state"]
        torch.testing.assert_close(*states, rtol=0, atol=0)
