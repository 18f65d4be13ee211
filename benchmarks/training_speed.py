"""ResNet-12 training, in images per second: Handful's step beside a stock float32 loop.

    python -m benchmarks.training_speed

Both train the same network on the same 32 px pixels in memory, with shifts and mirroring, SGD and
equal batches. Neither is charged for starting up: Handful's compiling is printed apart.
"""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Callable

import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

import main  # noqa: F401  (registers the `handful` package)
from handful.core.backbones.families.resnets import build
from handful.core.research.training.hardware import Hardware, best_device
from handful.core.research.training.objectives import Classification
from handful.core.research.training.stepping import Stepper

IMAGES, CLASSES, SIDE = 30_000, 60, 32
WARM_UP, REPEATS = 10, 3

Step = Callable[[], object]


class StockImages(Dataset[tuple[Tensor, int]]):
    """What torchvision's CIFAR100 does."""

    def __init__(self, pixels: Tensor, labels: Tensor) -> None:
        self.pixels, self.labels = pixels.numpy(), labels.tolist()
        self.transform = transforms.Compose(
            [
                transforms.RandomCrop(SIDE, padding=4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize([0.5] * 3, [0.25] * 3),
            ]
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.transform(Image.fromarray(self.pixels[index])), self.labels[index]


def stock_step(pixels: Tensor, labels: Tensor, batch: int, device: torch.device) -> Step:
    loader = DataLoader(
        StockImages(pixels, labels),
        batch,
        shuffle=True,
        drop_last=True,
        num_workers=min(8, os.cpu_count() or 1),
        pin_memory=device.type == "cuda",
        persistent_workers=True,
    )
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    network = build("resnet12")
    model = nn.Sequential(network, nn.Linear(network.width, CLASSES)).to(device)
    optimiser = torch.optim.SGD(model.parameters(), 0.01, 0.9, weight_decay=5e-4)

    def step() -> None:
        images, truth = (part.to(device, non_blocking=True) for part in next(batches))
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(images), truth).backward()
        optimiser.step()

    return step


def handful_step(
    pixels: Tensor, labels: Tensor, batch: int, hardware: Hardware, compiled: bool
) -> Step:
    device, network = hardware.device, build("resnet12")
    objective = Classification(network, nn.Linear(network.width, CLASSES))
    stepper = Stepper(objective, pixels.to(device), labels.to(device), 5e-4, hardware, compiled)
    batches = itertools.cycle(torch.randperm(IMAGES, device=device).split(batch)[:-1])
    return lambda: stepper(next(batches), 0.01)


def timed(step: Step, count: int) -> float:
    started = time.perf_counter()
    for _ in range(count):
        step()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - started


def compare(batch: int, steps: int, hardware: Hardware) -> None:
    pixels = torch.randint(256, (IMAGES, SIDE, SIDE, 3), dtype=torch.uint8)
    labels = torch.randint(CLASSES, (IMAGES,))
    loops = {
        "stock float32": stock_step(pixels, labels, batch, hardware.device),
        "Handful, not compiled": handful_step(pixels, labels, batch, hardware, False),
    }
    if hardware.can_compile:
        loops["Handful"] = handful_step(pixels, labels, batch, hardware, True)
    stock = None
    for name, step in loops.items():
        start_up = timed(step, WARM_UP)
        rates = [batch * steps / timed(step, steps) for _ in range(REPEATS)]
        rate = statistics.median(rates)
        stock = stock or rate
        print(
            f"batch {batch}  {name:22}{rate:9,.0f}/s ({min(rates):,.0f} to {max(rates):,.0f})"
            f"  {rate / stock:.2f}x  start-up {start_up:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, nargs="+", default=[256], help="EPRC's is 256")
    parser.add_argument("--steps", type=int, default=50)
    arguments = parser.parse_args()
    machine = Hardware(best_device())
    print(machine.title, "PyTorch", torch.__version__)
    for size in arguments.batch:
        compare(size, arguments.steps, machine)
