"""Remake the accuracy tests' embeddings: `python -m benchmarks.store_embeddings DATA`."""

import sys
from pathlib import Path

import numpy as np

import main
from benchmarks.accuracy.bench import Bench, embedded, outlook
from handful.core.research.data.protocol import some

FILE = Path(main.__file__).with_name("tests") / "support" / "embeddings.npz"
# For each set: how many of its classes, and of each one's training and test images.
SETS = {"grocery": (60, 8, 6), "pets": (37, 5, 4), "trash": (6, 30, 20), "eurosat": (10, 60, 20)}
WORDS = ("dog", "not a dog", "no dog", "not a cat", "other")


def run(data: Path) -> None:
    bench, arrays = Bench(data, 1, False, False), {}
    for name, (count, *sizes) in SETS.items():
        dataset, rows, embeddings = embedded(bench, name, "default")
        classes = dataset.classes[:count]
        for half, size in zip(("train", "test"), sizes, strict=True):
            drawn = [some(getattr(one, half), size, 9, at) for at, one in enumerate(classes)]
            vectors = embeddings[[rows[source.path] for own in drawn for source in own]]
            low, step = vectors.min(axis=0), np.ptp(vectors, axis=0) / 63
            arrays[f"{name}/{half}"] = ((vectors - low) / step).round().astype(np.uint8)
            arrays[f"{name}/{half}/scale"] = np.stack([low, step])
            arrays[f"{name}/{half}/labels"] = np.repeat(range(len(drawn)), [*map(len, drawn)])
        arrays[f"{name}/classes"] = np.array([one.name for one in classes])
    names = [*WORDS, *(str(one) for name in SETS for one in arrays[f"{name}/classes"])]
    seen = outlook("default", tuple(names))
    assert seen.names
    words = np.array([seen.names[name] for name in names], np.float16)
    np.savez_compressed(FILE, **arrays, names=names, words=words, background=seen.background)
    print(f"{FILE.name}: {FILE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
