"""What speed costs in accuracy, and how well an export agrees with the app. In per cent."""

import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, permutations
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.speed.field import SETS, SHOTS
from handful.core.actions.lessons import read_lesson
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.onnx_runtime import open_session, products_overflow
from handful.core.backbones.runtimes.preparing import Arithmetic, prepared_graph
from handful.core.backbones.runtimes.routing import routed
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats
from handful.core.common.results import Lesson
from handful.core.images.finding import ClassFolder, find_classes
from handful.core.jobs import UNWATCHED
from handful.core.learning.learner import Learner
from handful.core.learning.method import METHODS
from handful.core.project import Project
from handful.core.research.data.datasets import read_dataset
from handful.core.research.data.inputs import read_embeddings
from handful.core.research.data.protocol import Plan, Protocol, make_plan

PROTOCOL = Protocol(draws=3, base_images=40, test_images=40)
SMALL_PHOTOS, LARGE_PHOTOS, BUNDLED_TESTS = 500, 300, 6
RUNTIMES: dict[str, Arithmetic] = {"int8": "signed", "GPU": "rounded", "AVX2": "narrow"}
POOL_CLASSES, POOL_PHOTOS, POOL_DRAWS = 10, 12, 10


def _on_cpu(spec: BackboneSpec, arithmetic: Arithmetic) -> Backbone:
    if arithmetic == "signed" and products_overflow():
        arithmetic = "unsigned"
    graphs = [prepared_graph(one, UNWATCHED, arithmetic=arithmetic) for one in spec.networks]
    return Backbone(spec, tuple(map(CpuNetwork, spec.networks, graphs)))


def across_runtimes(folder: str) -> dict[str, float]:
    """The last session's accuracy, by who embeds the base, the shots and the test images.

    Without a GPU, its weights are run on the CPU in float32.
    """
    spec, plan = CATALOGUE["quick"], make_plan(read_dataset(Path(folder)), PROTOCOL)
    best = routed(load_backbone(spec, may_download=False), count=10**9, at_once=10**9)
    backbones = {"float32": _on_cpu(spec, "float32"), "int8": _on_cpu(spec, "signed")}
    backbones["GPU"] = best if best.on_gpu else _on_cpu(spec, "rounded")
    embedded = {
        name: read_embeddings(backbone, plan.sources, UNWATCHED)[0]
        for name, backbone in backbones.items()
    }
    mixes = [("float32",) * 3, ("int8", "float32", "float32")]
    for home, away in permutations(("int8", "GPU")):
        mixes += [(home, home, home), (home, home, away), (home, away, away)]
    bases = {name: _base(plan, embeddings) for name, embeddings in embedded.items()}
    return {
        f"{base}, {shots}, {tests}": _accuracy(plan, bases[base], embedded[shots], embedded[tests])
        for base, shots, tests in mixes
    }


def on_the_bundled_base(folder: str, work: str) -> dict[str, float]:
    """The Grocery base was made in int8. The rest is taught and scored in each runtime."""
    classes, scores = find_classes([folder]), {}
    for title, arithmetic in RUNTIMES.items():
        (path := Path(work, "runtimes.handful")).unlink(missing_ok=True)
        with Project.create(path, base="grocery") as project:
            known = {one.name for one in project.snapshot().classes}
            backbone, draw = _on_cpu(project.backbone_spec, arithmetic), random.Random(0)
            some = [
                ClassFolder(
                    one.name,
                    () if one.name in known else tuple(draw.sample(one.train, 5)),
                    tuple(draw.sample(one.test, BUNDLED_TESTS)),
                )
                for one in classes
            ]
            groups = read_lesson(backbone, some, UNWATCHED).groups
            project.teach(Lesson(tuple(replace(one, tests=()) for one in groups)))
            head, names = project.head, [one.name for one in project.snapshot().classes]
            assert head is not None
            scores[title] = 100 * statistics.fmean(
                names[best] == one.name
                for one in groups
                for best in head.judge(np.stack([shot.embedding for shot in one.tests])).best
            )
    return scores


def without_vnni(data: str, backbone: str) -> dict[str, float]:
    """The mean over the field sets and Grocery, by who embeds the shots and the other photos."""
    spec, scores = CATALOGUE[backbone], defaultdict(list)
    backbones = _on_cpu(spec, "signed"), _on_cpu(spec, "narrow")
    for name in SETS:
        draws = random.Random(0)
        classes = find_classes([Path(data, name)])[:POOL_CLASSES]
        pool = [draws.sample(one.train, min(POOL_PHOTOS, len(one.train))) for one in classes]
        labels = np.repeat(range(len(pool)), [*map(len, pool)])
        vnni, avx2 = (read_embeddings(one, [*chain(*pool)], UNWATCHED)[0] for one in backbones)
        by_turns = np.where(labels[:, None] % 2, vnni, avx2)
        mixes = {
            "VNNI, VNNI": (vnni, vnni),
            "AVX2, AVX2": (avx2, avx2),
            "VNNI, AVX2": (vnni, avx2),
            "classes by turns, VNNI": (by_turns, vnni),
            "classes by turns, AVX2": (by_turns, avx2),
        }
        for _ in range(POOL_DRAWS):
            members = (np.flatnonzero(labels == label).tolist() for label in range(len(pool)))
            shots = [row for rows in members for row in draws.sample(rows, SHOTS)]
            for mix, (taught, asked) in mixes.items():
                learner = Learner(METHODS["default"], widths=spec.widths, text_part=spec.worded)
                learner.learn(taught[shots], labels[shots])
                right = learner.head.judge(asked).best == labels
                scores[mix].append(100 * np.delete(right, shots).mean())
    return {mix: statistics.fmean(each) for mix, each in scores.items()}


def _base(plan: Plan, embeddings: Floats) -> Learner:
    assert plan.base is not None
    learner = Learner(METHODS["default"])
    learner.fit_base(embeddings[plan.base.train.rows], plan.base.train.labels)
    return learner


def _accuracy(plan: Plan, base: Learner, taught: Floats, asked: Floats) -> float:
    scores = []
    for draw, sessions in enumerate(plan.draws):
        learner = base.fork()
        for session in sessions:
            learner.learn(taught[session.train.rows], session.train.labels)
        rows = np.concatenate([session.test.rows for session in plan.sessions(draw)])
        labels = np.concatenate([session.test.labels for session in plan.sessions(draw)])
        scores.append(100 * (learner.head.judge(asked[rows]).best == labels).mean())
    return float(np.mean(scores))


def export_agreement(folder: str, work: str) -> dict[str, float]:
    """Labels shared by the app and its export, with five shots of every class."""
    classes, path = find_classes([folder]), Path(work, "agreement.handful")
    photos = random.Random(0).sample([one.path for it in classes for one in it.test], SMALL_PHOTOS)
    enlarged = [Path(work, f"enlarged-{index}.jpg") for index in range(LARGE_PHOTOS)]
    for photo, copy in zip(photos, enlarged, strict=False):
        Image.open(photo).resize((1600, 1200)).save(copy, quality=92)
    path.unlink(missing_ok=True)
    with Project.create(path) as project:
        project.teach({one.name: one.train[:5] for one in classes})
        project.export_onnx(path.with_suffix(".onnx"))
        session, labels = (
            open_session(path.with_suffix(".onnx"), 1),
            [*(c.name for c in classes), None],
        )

        def agreement(files: Sequence[str | Path], draft: bool) -> float:
            same = 0
            for answer in project.classify(files):
                image = Image.open(answer.path)
                if draft:
                    image.draft(None, (320, 320))
                (label,) = session.run(
                    ["label"], {"images": np.asarray(image.convert("RGB"))[None]}
                )[0]
                same += labels[label] == answer.label
            return 100 * same / len(files)

        return {
            f"{SMALL_PHOTOS} photos": agreement(photos, draft=False),
            f"{LARGE_PHOTOS} enlarged, with draft": agreement(enlarged, draft=True),
            f"{LARGE_PHOTOS} enlarged, without": agreement(enlarged, draft=False),
        }
