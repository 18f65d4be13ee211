"""Small data sets whose classes differ in colour."""

import colorsys

import numpy as np
from PIL import Image


def coloured(index, classes, random, side=16):
    colour = 255 * np.array(colorsys.hsv_to_rgb(index / classes, 0.9, 0.8))
    return np.clip(colour + random.normal(0, 20, (side, side, 3)), 0, 255).astype(np.uint8)


def write_dataset(folder, classes=8, train=10, test=4, *, ordered=True):
    """With `ordered`, class_order.txt makes the first half of the classes the base."""
    random = np.random.default_rng(0)
    names = [f"class {index}" for index in range(classes)]
    for half, count in (("train", train), ("test", test)):
        for index, name in enumerate(names):
            for number in range(count):
                (folder / half / name).mkdir(parents=True, exist_ok=True)
                image = Image.fromarray(coloured(index, classes, random))
                image.save(folder / half / name / f"{number}.png")
    if ordered:
        (folder / "class_order.txt").write_text("\n".join(names))
    return folder


TOY_EPRC = (
    *("scale=0.05", "side=16", "epochs=3", "batch=32", "mixup_epochs=2"),
    *("meta_episodes=3", "meta_shots=2", "meta_queries=2", "projection_width=16"),
    *("tuning_steps=10", "rate=0.02"),
)
