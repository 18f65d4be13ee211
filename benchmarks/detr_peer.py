"""DETR against Handful, on the first draw of a set: `python -m benchmarks.detr_peer DATA SET WORK`.

It needs `pip install transformers`. The folder WORK keeps all weights and caches.
"""

import argparse
import os
import random
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from benchmarks.objects import Pictures, drawn, empty_project, read, teach
from handful.core.backbones.embedding_cache import cache_file
from handful.core.common.detections import Detections
from handful.core.learning.objects.scoring import Tested, average_precision

MODEL = "facebook/detr-resnet-50"
CORE_SECONDS = 600  # five minutes of two cores, so that a busy machine does not shorten it


def fine_tune(model: Any, processor: Any, pictures: Pictures, names: Sequence[str]) -> int:
    """At the rates and clipping of DETR's paper, with mirrored copies. Returns the steps."""
    groups = [
        {"params": [it for name, it in model.named_parameters() if ("backbone" in name) == own]}
        | {"lr": 1e-5 if own else 1e-4}
        for own in (True, False)
    ]
    optimizer, end = (
        torch.optim.AdamW(groups, weight_decay=1e-4),
        time.process_time() + CORE_SECONDS,
    )
    model.train()
    for step in count():
        if time.process_time() > end:
            return step
        path = random.choice(list(pictures))
        image, boxes = Image.open(path), torch.tensor([box for _, box in pictures[path]])
        boxes = torch.cat([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]], dim=1)
        if random.random() < 0.5:
            image, boxes[:, 0] = ImageOps.mirror(image), 1 - boxes[:, 0]
        labels = torch.tensor([names.index(name) for name, _ in pictures[path]])
        inputs = processor(image.convert("RGB"), return_tensors="pt")
        model(**inputs, labels=[{"class_labels": labels, "boxes": boxes}]).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        optimizer.step()
        optimizer.zero_grad()


@torch.inference_mode()
def mean_precision(model: Any, processor: Any, pictures: Pictures, names: Sequence[str]) -> float:
    tested = []
    for path, objects in pictures.items():
        said = model.eval()(**processor(Image.open(path).convert("RGB"), return_tensors="pt"))
        (found,) = processor.post_process_object_detection(said, threshold=0)
        boxes, labels, scores = (found[key].numpy() for key in ("boxes", "labels", "scores"))
        found = Detections(boxes, labels, scores, np.ones_like(scores), scores, 0)
        truth = np.array([box for _, box in objects]), [names.index(name) for name, _ in objects]
        tested.append(Tested(found, *map(np.asarray, truth)))
    shares = (average_precision(tested, label) for label in range(len(names)))
    return float(np.mean([share for share in shares if share is not None]))


def run() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from transformers import AutoImageProcessor, DetrForObjectDetection

    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "set", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only-tune", action="store_true")
    options = parser.parse_args()
    os.environ["HANDFUL_HOME"] = str(options.work)
    table, weights = options.data / options.set / "test.csv", options.work / f"{options.set}.pt"
    taught, tests = drawn(read(table.with_name("train.csv")), 0), read(table)
    names = sorted({name for some in (*taught.values(), *tests.values()) for name, _ in some})
    random.seed(torch.manual_seed(0).initial_seed())
    processor = AutoImageProcessor.from_pretrained(MODEL)
    model = DetrForObjectDetection.from_pretrained(
        MODEL, num_labels=len(names), ignore_mismatched_sizes=True, use_kernels=False
    )
    if not weights.exists():
        print("Steps:", fine_tune(model, processor, taught, names))
        torch.save(model.state_dict(), weights)
    if options.only_tune:
        return
    model.load_state_dict(torch.load(weights))

    def show(who: str, share: float) -> None:
        each = (time.perf_counter() - start) / len(tests)
        print(f"{who:8} mAP {100 * share:.1f}, {1000 * each:.0f} ms a picture", flush=True)

    start = time.perf_counter()
    show("DETR", mean_precision(model, processor, tests, names))
    for backbone in ("default", "quick"):
        with empty_project(backbone) as project:
            teach(project, taught)
            for file in cache_file().parent.glob(f"{cache_file().name}*"):
                file.unlink()  # so that every picture is new
            start = time.perf_counter()
            show(backbone, project.evaluate(table).accuracy.value)


if __name__ == "__main__":
    run()
