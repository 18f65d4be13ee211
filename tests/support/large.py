"""Projects that count as large though they are quick to make."""

import numpy as np
import pytest
from PIL import Image

from handful.core.actions import refitting
from handful.core.common.results import Group, Lesson, Shot
from handful.core.images.decoding import thumbnail
from handful.core.learning import updating


@pytest.fixture
def large_above(monkeypatch):
    return lambda shots: monkeypatch.setattr(updating, "MOST_PICTURES", shots)


@pytest.fixture
def full_fits(monkeypatch):
    """Grows by one with each full fit, of a large project or a small one."""
    counted, fit = [], refitting.fit_head
    monkeypatch.setattr(refitting, "fit_head", lambda *a: counted.append(1) or fit(*a))
    return counted


def embeddings(project, number, seeds):
    """Of class `number`. The classes overlap, so that some answers are wrong."""
    width = project.backbone_spec.width
    centre = np.random.default_rng(number).standard_normal(width, np.float32)
    draws = [np.random.default_rng([number, seed, 1]).standard_normal(width) for seed in seeds]
    return centre + 2.3 * np.array(draws, np.float32)


def invented(project, numbers, seeds, name=None):
    """A lesson in which every shot is a scene of its own."""

    def shot(number, seed, embedding):
        draws = np.random.default_rng([number, seed])
        small = thumbnail(Image.fromarray(draws.integers(0, 256, (48, 48, 3), np.uint8)))
        return Shot(f"{number}-{seed}.jpg", draws.bytes(16), embedding, small, small)

    def group(number):
        drawn = zip(seeds, embeddings(project, number, seeds), strict=True)
        return Group(name or f"class {number}", tuple(shot(number, *one) for one in drawn))

    return Lesson(tuple(map(group, numbers)))
