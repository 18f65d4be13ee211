"""`benchmark`: several methods through the same sessions, on the same embeddings and shots."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.background import background_of
from handful.core.backbones.catalogue import CATALOGUE, resolve
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.words import load_words
from handful.core.common.arrays import unit
from handful.core.common.gpu.turns import gpu_reserved
from handful.core.common.names import name_key
from handful.core.common.torch_presence import require_torch
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED, Job
from handful.core.learning.features import parts_of
from handful.core.learning.prompts import name_vector
from handful.core.learning.terms.examples import directions
from handful.core.learning.whitening import class_means
from handful.core.research.benchmark.contenders import USUAL, Contender, contender_for, needs_torch
from handful.core.research.benchmark.differences import draw_digests
from handful.core.research.benchmark.own_heads import Guest, OwnHead, check_head
from handful.core.research.benchmark.published import published_for
from handful.core.research.benchmark.report import Curve, Report, StageHeatmap
from handful.core.research.benchmark.scoring import Outlook, Product, score, stage_heatmap
from handful.core.research.data.datasets import DataSet, read_dataset
from handful.core.research.data.inputs import read_embeddings, read_pixels, read_with_digests
from handful.core.research.data.protocol import Plan, Protocol, make_plan
from handful.core.research.rivals import RIVALS, Rival
from handful.core.research.training.recipes import projects_embeddings
from handful.core.research.training.runs import METATRAINED, PRETRAINED, Run
from handful.core.research.training.saved_backbones import Trained, from_base_model, from_run
from handful.core.storage.bases import SUFFIX, bundled_bases

HEATMAP_IMAGES = 20  # of each class, for the one heatmap that needs another backbone


@dataclass(frozen=True)
class Benchmark:
    data: Path
    backbone: str = "default"  # also a training run, one of its weights files, or a base model
    methods: tuple[str, ...] = ()  # NAME or NAME:SETTING,SETTING; none is the usual ones
    settings: tuple[str, ...] = ()  # name=value, for every method but cosine
    protocol: Protocol = field(default_factory=Protocol)
    names: bool = True  # whether the classes' names count, on a backbone that understands words


def run_benchmark(
    benchmark: Benchmark, job: Job = UNWATCHED, heads: Mapping[str, OwnHead] | None = None
) -> Report:
    trained = _backbone_named(benchmark.backbone, job)
    labels = benchmark.methods or (*USUAL, *([trained.method.name] if trained.method else []))
    contenders = [
        contender_for(label, benchmark.settings, trained.method) for label in dict.fromkeys(labels)
    ]
    heads = heads or {}
    _check_entries(contenders, heads)
    dataset = read_dataset(benchmark.data, job)
    protocol = benchmark.protocol
    leading = tuple(images.name for images in dataset.classes[: len(trained.classes)])
    if protocol.base_classes is None and not protocol.classes and leading == trained.classes != ():
        protocol = replace(protocol, base_classes=len(leading))
    plan = make_plan(dataset, protocol)
    _check_fairness(trained, contenders, plan)
    named = benchmark.names and trained.spec.words is not None
    if not protocol.shots and not (named and all(one.method for one in contenders) and not heads):
        raise HandfulError(
            "With no shots a class is only its name. That needs names, a backbone that understands "
            "them, such as default, and none of the rival methods."
        )
    backbone = _load(trained, job)
    embeddings, unreadable, digests = read_with_digests(backbone, plan.sources, job)
    plan = plan.without(unreadable)
    outlook = outlook_of(backbone, [one.name for one in dataset.classes] if named else [], job)
    earlier = trained.before_meta_training
    first_stage = _pretraining_stage(earlier, plan, job) if earlier else None

    def rival_curve(label: str, rival: Rival) -> Curve:
        # A rival knows nothing of parts, and would hear only the one with the longest vectors.
        even = (
            directions(parts_of(embeddings, outlook.widths)) if outlook.widths[1:] else embeddings
        )
        return score(label, rival, plan, even, job)

    def curve_of(contender: Contender) -> Curve:
        seed, method = plan.protocol.seed, contender.method
        if contender.name in RIVALS:
            return rival_curve(contender.label, RIVALS[contender.name](seed))
        if method is None:
            return _forgetting(contender, trained, plan, job)
        projection = trained.projection if projects_embeddings(method) else None
        learner = Product(method, seed, projection, outlook)
        curve = score(contender.label, learner, plan, embeddings, job)
        if first_stage and projection is not None:
            return replace(curve, stages=(first_stage, *curve.stages[1:]))
        return curve

    own = [rival_curve(name, Guest(name, head)) for name, head in heads.items()]
    return Report(
        plan.dataset,
        trained.spec.title,
        backbone.device,
        asdict(plan.protocol),
        _summary(plan) + "; with the classes' names" * named,
        (*own, *map(curve_of, contenders)),
        published_for(dataset.name) if _is_standard(plan, dataset) else (),
        tuple(unreadable.values()),
        _options(benchmark, trained),
        draw_digests(plan, digests),
    )


def outlook_of(backbone: Backbone, names: Sequence[str], job: Job) -> Outlook:
    spec, vectors = backbone.spec, None
    if names and spec.words:
        embed = partial(load_words(spec, job, may_download=True).embed, job=job)
        vectors = {name: name_vector(embed, name) for name in names}
    return Outlook(background_of(backbone, job), spec.widths, spec.worded, vectors)


def _backbone_named(name: str, job: Job) -> Trained:
    path = Path(name)
    if name in CATALOGUE:
        return Trained(CATALOGUE[name])
    if Run(path).record_file.exists():
        return from_run(Run(path))
    if path.stem in (PRETRAINED, METATRAINED) and path.is_file():
        return from_run(Run(path.parent), path.stem)
    path = next((base.path for base in bundled_bases() if base.name == name), path)
    return from_base_model(path) if path.suffix == SUFFIX else Trained(resolve(name, job))


def _load(trained: Trained, job: Job) -> Backbone:
    return load_backbone(trained.spec, job, weights=trained.weights, may_download=True)


def _options(benchmark: Benchmark, trained: Trained) -> tuple[str, ...]:
    """Trained backbones share a few titles, so one is known by its file or folder."""
    source = [Path(benchmark.backbone).name] if trained.weights else []
    unnamed = ["no names"] if trained.spec.words and not benchmark.names else []
    return (*source, *unnamed, *benchmark.settings)


def _check_entries(contenders: list[Contender], heads: Mapping[str, OwnHead]) -> None:
    if not isinstance(heads, Mapping):
        raise HandfulError('Give each head a name, as in {"mine": head}.')
    for name, head in heads.items():
        check_head(name, head)
    for contender in contenders:
        if contender.label in heads:
            raise HandfulError(f"A method is called {contender.label}. Give the head another name.")
        if needs_torch(contender.name):
            require_torch(f"The rival {contender.name}")


def _check_fairness(trained: Trained, contenders: list[Contender], plan: Plan) -> None:
    known = {name_key(name) for name in trained.classes}
    for name in (name for draw in plan.draws for session in draw for name in session.names):
        if name_key(name) in known:
            raise HandfulError(
                f"The backbone was trained on {name}, which this benchmark treats as new. "
                f"Give both the same base classes; it had {len(known)}."
            )
    shares_base = plan.base and known.intersection(map(name_key, plan.base.names))
    if plan.protocol.validation and shares_base and not trained.validation:
        raise HandfulError(
            "The backbone was trained on the images of the validation split. "
            "Give a run that was trained with --validation."
        )
    for contender in contenders:
        retrains = contender.method is None and contender.name not in RIVALS
        if retrains and not (trained.weights and plan.base):
            raise HandfulError(
                f"{contender.name} goes on training the network, so it needs base classes and a "
                "backbone from `train`, such as the bundled cifar100-resnet20."
            )


def _forgetting(contender: Contender, trained: Trained, plan: Plan, job: Job) -> Curve:
    from handful.core.research.training.forgetting import FORGETTERS

    make: Callable[..., Rival] = FORGETTERS[contender.name]
    pixels, _ = read_pixels(plan.sources, trained.spec.side, job)
    with gpu_reserved():
        learner = make(trained.network(), plan.protocol.seed)
        return score(contender.label, learner, plan, pixels, job)


def _pretraining_stage(pretrained: Trained, plan: Plan, job: Job) -> StageHeatmap:
    groups = [
        session.train.rows[session.train.labels == label][:HEATMAP_IMAGES]
        for session in plan.sessions(0)
        for label in np.unique(session.train.labels)
    ]
    sources = [plan.sources[row] for group in groups for row in group]
    embeddings, _ = read_embeddings(_load(pretrained, job), sources, job)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    prototypes = unit(class_means(embeddings, labels))
    return stage_heatmap("After pre-training", prototypes @ prototypes.T, plan)


def _is_standard(plan: Plan, dataset: DataSet) -> bool:
    usual = Protocol(dataset.base_classes, dataset.ways)
    return replace(plan.protocol, draws=usual.draws, seed=usual.seed, lists=None) == usual


def _summary(plan: Plan) -> str:
    sessions, draws = plan.draws[0], len(plan.draws)
    parts = [f"{len(plan.base.names)} base classes" if plan.base else "No base"]
    if sessions:
        counts = np.concatenate(
            [
                np.unique(it.train.labels, return_counts=True)[1]
                for draw in plan.draws
                for it in draw
            ]
        )
        fewest, most = (counts.min(), counts.max()) if len(counts) else (0, 0)
        shots = f"{most}-shot" if fewest == most else f"{fewest}- to {most}-shot"
        new = sum(len(session.names) for session in sessions)
        parts.append(f"{new} new ({shots}) in {len(sessions)} session{'s' * (len(sessions) > 1)}")
    scored = sum(len(session.test.rows) for session in plan.sessions(0))
    kind = (
        "validation images, classes weighted alike" if plan.protocol.validation else "test images"
    )
    parts.append(f"{scored:,} {kind}")
    parts.append(f"mean ± standard deviation of {draws} draws" if draws > 1 else "one draw")
    return "; ".join(parts)
