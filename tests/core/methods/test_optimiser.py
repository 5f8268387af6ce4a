import torch

from gcensor_core.methods.optimiser import AdamW


def test_it_steps_as_torchs_own_also_when_a_parameter_has_no_gradient():
    start = [torch.randn(5, 3), torch.randn(4)]
    ours, theirs = ([p.clone().requires_grad_() for p in start] for _ in range(2))
    reference = torch.optim.AdamW(theirs, 0.1, weight_decay=0.05, fused=True)
    for parameters, optimiser in ((ours, AdamW(ours, 0.1, 0.05)), (theirs, reference)):
        for step in range(4):
            optimiser.zero_grad()
            sum(p.sin().sum() for p in parameters[: 1 + step % 2]).backward()
            optimiser.step()
    assert all(map(torch.equal, ours, theirs)) and not any(map(torch.equal, ours, start))
