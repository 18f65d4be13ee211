import pytest
import torch

from handful.core.research.training.muon import TURN, Muon, orthogonalised


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_faint_and_strong_directions_come_out_alike(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    evened = orthogonalised(left * torch.logspace(0, -1.5, 8) @ right)
    core = left.T @ evened @ right.T
    assert torch.allclose(core, core.diag().diag(), atol=1e-4)
    assert 0.6 < core.diag().min() <= core.diag().max() < 1.25


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_step_turns_the_weights_downhill_and_keeps_their_length(layout):
    torch.manual_seed(0)
    before = torch.randn(8, 16, 3, 3).contiguous(memory_format=layout)
    weights = before.clone().requires_grad_()
    weights.grad = 1000 * torch.randn_like(before)
    Muon([weights]).step(torch.tensor(0.1), in_bfloat16=False)
    change = weights.detach() - before
    assert weights.norm().item() == pytest.approx(before.norm())
    assert (change.norm() / before.norm()).item() == pytest.approx(0.1 * TURN, rel=0.02)
    assert torch.cosine_similarity(change.flatten(), weights.grad.flatten(), 0) < -0.9
