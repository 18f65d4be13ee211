"""How each paper trains its backbone, and how Handful does. Free of heavy imports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from handful.core.backbones.families.resnet_plans import MOST_BLOCKS, VIEWS, plan_of
from handful.core.common.settings import setting_name, with_settings
from handful.core.errors import HandfulError
from handful.core.learning.method import METHODS, Method

MEAN, STD = 0.5, 0.25  # of pixels in 0..1; the first batch norm absorbs a data set's own
SMALL_SIDE = 32  # CIFAR's; larger images get a larger network and random zooming
AFTER_TRAINING = ("views", "blocks")  # the settings that change no weight


def _setting(default: Any, about: str, *allowed: Any) -> Any:
    """`allowed` is the choices for a text, or the lowest and highest number."""
    return field(default=default, metadata={"about": about, "allowed": allowed})


@dataclass(frozen=True)
class Recipe:
    """Pre-training. The defaults are section 4.1 of the feature-transformation paper."""

    architecture: str = _setting("resnet20", "the network", "resnet12", "resnet18", "resnet20")
    scale: float = _setting(1.0, "channels, as a multiple of the paper's", 0.01, 4)
    side: int = _setting(SMALL_SIDE, "pixels along each side of the network's input", 16, 448)
    classifier: str = _setting("linear", "the pre-training classifier", "linear", "cosine")
    sharpness: float = _setting(16.0, "what a cosine classifier multiplies by", 1, 256)
    hidden: int = _setting(0, "width of a layer before the classifier, later thrown away", 0, 8192)
    dropout: float = _setting(0.5, "share of features dropped before the classifier", 0, 0.9)
    rotation: bool = _setting(False, "train on four rotations, and predict the angle")
    turned: float = _setting(0.0, "share of images rotated, as classes of their own", 0, 0.75)
    epochs: int = _setting(100, "pre-training epochs", 1, 10_000)
    batch: int = _setting(128, "images in one step, over all rotations and processes", 4, 16_384)
    rate: float = _setting(0.1, "first learning rate of pre-training", 1e-6, 10)
    annealing: str = _setting(
        "stairs",
        "how the rate falls: along a cosine in five stairs, by half at each stair, or smoothly",
        "stairs",
        "halving",
        "cosine",
    )
    optimiser: str = _setting("sgd", "what trains the convolutions", "sgd", "muon")
    weight_decay: float = _setting(5e-4, "weight decay", 0, 1)
    mixup_epochs: int = _setting(0, "epochs of manifold mix-up", 0, 10_000)
    mixup_rate: float = _setting(0.01, "first learning rate of mix-up", 1e-6, 10)
    seed: int = _setting(0, "seed of weights, order and augmentation", 0, 2**31)
    views: int = _setting(
        1, "in an embedding: 1; 2 adds the mirror image; 8, both at four angles", 1, max(VIEWS)
    )
    blocks: int = _setting(1, "how many of the last blocks make the embedding", 1, MOST_BLOCKS)

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, allowed = getattr(self, setting.name), setting.metadata["allowed"]
            if isinstance(value, str):
                if value not in allowed:
                    raise HandfulError(f"Choose {setting.name} from {', '.join(allowed)}.")
            elif allowed and not allowed[0] <= value <= allowed[1]:
                raise HandfulError(f"Choose {setting.name} from {allowed[0]} to {allowed[1]}.")
        if self.rotation and self.turned:
            raise HandfulError("Both rotation and turned rotate images. Switch one of them off.")
        plan_of(self.architecture, self.scale, **self.viewing)  # which refuses other views

    @property
    def viewing(self) -> dict[str, int]:
        """The network's further arguments. Usual ones are left out, as older records lack them."""
        return {name: value for name in AFTER_TRAINING if (value := getattr(self, name)) != 1}


@dataclass(frozen=True)
class System:
    """A backbone's recipe and its head. The method's `meta_` settings train the backbone too."""

    recipe: Recipe
    method: Method

    def __post_init__(self) -> None:
        if self.meta_trains and self.recipe.viewing:
            raise HandfulError(
                "Meta-training fits the projection to one view and one block. "
                "Leave views and blocks at 1, or set meta_episodes=0."
            )

    @property
    def meta_trains(self) -> bool:
        return projects_embeddings(self.method) and self.method.meta_episodes > 0

    @property
    def brief(self) -> str:
        recipe = self.recipe
        parts = [
            f"{recipe.epochs:,} epochs" + " with rotation" * bool(recipe.rotation or recipe.turned)
        ]
        parts += [f"{recipe.mixup_epochs:,} of mix-up"] * bool(recipe.mixup_epochs)
        parts += [f"{self.method.meta_episodes:,} episodes"] * self.meta_trains
        return ", then ".join(parts)

    def with_settings(self, assignments: Sequence[str]) -> "System":
        own = [setting.name for setting in fields(Recipe)]
        ours = [text for text in assignments if setting_name(text) in own]
        theirs = [text for text in assignments if text not in ours]
        return System(with_settings(self.recipe, ours), ablated(self.method, theirs, own))


def projects_embeddings(method: Method) -> bool:
    """Whether the method is EPRC's chain, whose projection can be trained with a backbone."""
    return method.transform == "none" and method.projection == "gaussian"


def ablated(method: Method, assignments: Iterable[str], also: Iterable[str] = ()) -> Method:
    """`with_settings`, except that zeta 1, which is not even, also stops scoring as if it were."""
    changed = with_settings(method, assignments, also)
    return replace(changed, even_scores=False) if changed.zeta == 1 else changed


_EPRC = Recipe(
    architecture="resnet12",
    classifier="cosine",
    dropout=0.0,
    rotation=True,
    epochs=400,
    batch=256,
    rate=0.01,
    annealing="cosine",
    mixup_epochs=100,
)

_OWN = Recipe(
    architecture="resnet12",
    classifier="cosine",
    hidden=2048,
    dropout=0.0,
    turned=0.75,
    epochs=200,
    batch=256,
    rate=0.05,
    annealing="cosine",
    optimiser="muon",
    views=8,
    blocks=2,
)
_OWN_HEAD = replace(METHODS["default"], shrinkage=0.3, norm_correction=1.0)

SYSTEMS = {
    "feature-transform": {
        "paper": System(Recipe(), METHODS["feature-transform"]),
        "short": System(Recipe(epochs=20), METHODS["feature-transform"]),
    },
    "eprc": {
        "paper": System(_EPRC, replace(METHODS["eprc"], meta_episodes=100_000, meta_queries=64)),
        # An eighth of the pre-training steps, at ten times the rate.
        "short": System(
            replace(_EPRC, epochs=100, batch=512, rate=0.1, mixup_epochs=25),
            replace(METHODS["eprc"], meta_episodes=2000, meta_queries=10),
        ),
    },
    "handful": {
        "paper": System(_OWN, _OWN_HEAD),
        "short": System(replace(_OWN, epochs=16, batch=128, rate=0.1), _OWN_HEAD),
    },
}
SCHEDULES = ("paper", "short")


class Origin(NamedTuple):
    title: str
    source: str


ORIGINS: Mapping[str, Origin] = {
    "feature-transform": Origin(
        "Feature transformation",
        "From the paper “Feature Transformation-Based Few-Shot Class-Incremental Learning”",
    ),
    "eprc": Origin(
        "EPRC",
        "From the paper “Few Shot Class Incremental Learning via Efficient Prototype Replay and "
        "Calibration”",
    ),
    "handful": Origin(
        "Handful's own",
        "From no paper: rotated pictures are classes of their own, and an embedding joins eight "
        "views",
    ),
}


def system_for(method: str, schedule: str = "paper", side: int = SMALL_SIDE) -> System:
    """A system as it is set up for images of this size."""
    if method not in SYSTEMS or schedule not in SCHEDULES:
        raise HandfulError(
            f"Choose the method from {', '.join(SYSTEMS)} "
            f"and the schedule from {', '.join(SCHEDULES)}."
        )
    system = SYSTEMS[method][schedule]
    recipe, head = replace(system.recipe, side=side), system.method
    if side > SMALL_SIDE and method == "feature-transform":
        recipe = replace(recipe, architecture="resnet18")
    elif side > SMALL_SIDE and method == "eprc":
        head = replace(head, meta_queries=min(16, head.meta_queries))
    return System(recipe, head)
