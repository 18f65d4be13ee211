import copy

import pytest
import torch
from torch import nn

from handful.core.backbones.families.resnets import build
from handful.core.research.training.augmenting import normalised
from handful.core.research.training.hardware import Hardware
from handful.core.research.training.objectives import Classification
from handful.core.research.training.stepping import Stepper

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class Unaugmented(Classification):
    def forward(self, pixels, labels):
        return self.loss(normalised(pixels), labels)


class Float32(Hardware):
    has_bfloat16 = False


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_steps_are_those_of_plain_sgd_also_after_restoring(device):
    torch.manual_seed(0)
    pixels = torch.randint(256, (64, 16, 16, 3), dtype=torch.uint8, device=device)
    labels = torch.randint(3, (64,), device=device)
    network = build("resnet12", 0.05)
    plain = Unaugmented(network, nn.Linear(network.width, 3)).to(device)
    hardware = Float32(torch.device(device))
    first, second = (Stepper(copy.deepcopy(plain), pixels, labels, 0.01, hardware) for _ in "12")
    optimiser = torch.optim.SGD(plain.parameters(), 0, 0.9, weight_decay=0.01)
    for step in range(12):
        rows, rate = torch.randperm(64, device=device)[:32], 0.0005 * (step % 4)
        if step == 6:
            second.restore(copy.deepcopy(first.state()))
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss = plain(pixels[rows], labels[rows])
        loss.backward()
        optimiser.step()
        stepper = first if step < 6 else second
        assert stepper(rows, rate).item() == pytest.approx(loss.item(), abs=2e-3)
    trained = second.state()["objective"]["classifier.weight"]
    assert torch.allclose(trained, plain.classifier.weight, atol=1e-4)


@needs_cuda
def test_a_replayed_graph_draws_new_augmentations():
    pixels = torch.randint(256, (8, 16, 16, 3), dtype=torch.uint8, device="cuda")
    rows, network = torch.arange(8, device="cuda"), build("resnet20")
    objective = Classification(network, nn.Linear(network.width, 8))
    stepper = Stepper(objective, pixels, rows, 0, Hardware(torch.device("cuda")))
    losses = [stepper(rows, 0).item() for _ in range(12)]
    assert len(set(losses[4:])) > 4
