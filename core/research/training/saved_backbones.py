"""A backbone that `train` made, read back from its run or from a base model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError
from safetensors.numpy import load

from handful.core.backbones.catalogue import BackboneSpec, scratch_spec
from handful.core.backbones.families.resnet_plans import plan_of
from handful.core.common.arrays import Floats
from handful.core.errors import HandfulError
from handful.core.learning.method import Method
from handful.core.research.training.recipes import MEAN, STD, Recipe, System, projects_embeddings
from handful.core.research.training.runs import METATRAINED, PRETRAINED, Run, read_file

if TYPE_CHECKING:
    from handful.core.backbones.families.resnets import ResNet


@dataclass(frozen=True, eq=False)
class Trained:
    spec: BackboneSpec
    weights: bytes | None = None  # None for a pretrained backbone, which has none of the rest
    method: Method | None = None
    projection: Floats | None = None  # meta-trained with these weights
    classes: tuple[str, ...] = ()
    validation: bool = False  # whether the validation split was kept out of training
    before_meta_training: "Trained | None" = None

    def network(self) -> "ResNet":
        """As it was trained, which is on one view."""
        from safetensors.torch import load as load_tensors

        from handful.core.backbones.families.resnets import build

        assert self.weights is not None
        (spec,) = self.spec.networks
        network = build(spec.architecture, spec.arguments.get("scale", 1.0))
        network.load_state_dict(load_tensors(self.weights))
        return network


def from_run(run: Run, stage: str | None = None) -> Trained:
    """The backbone after `stage`, by default the last."""
    record = run.record()
    try:
        system = System(Recipe(**record["recipe"]), Method.from_record(record["method"]))
        classes, validation = tuple(record["data"]["classes"]), record["data"]["validation"]
        meta_trained = system.meta_trains and stage != PRETRAINED
        projection = load(read_file(run.projection_file))["projection"] if meta_trained else None
    except (KeyError, TypeError, SafetensorError) as error:
        raise HandfulError(f"The run in {run.folder} is damaged. Train it again.") from error
    recipe = system.recipe
    weights = read_file(run.weights_file(METATRAINED if meta_trained else PRETRAINED))
    arguments: dict[str, Any] = {"scale": recipe.scale, **recipe.viewing}
    spec = scratch_spec(
        recipe.architecture,
        arguments,
        plan_of(recipe.architecture, **arguments).width,
        recipe.side,
        [MEAN] * 3,
        [STD] * 3,
        weights,
    )
    # Without its projection, the method's 100,000 episodes would be spent on frozen embeddings.
    method = None if system.meta_trains and not meta_trained else system.method
    earlier = from_run(run, PRETRAINED) if meta_trained else None
    return Trained(spec, weights, method, projection, classes, validation, earlier)


def from_base_model(path: Path) -> Trained:
    from handful.core.project import Project

    with Project.open(path) as project:
        store = project.store
        if (weights := store.array("weights")) is None:
            return Trained(project.backbone_spec)
        return Trained(
            project.backbone_spec,
            weights,
            store.method,
            store.base()[0].projection.dense if projects_embeddings(store.method) else None,
            tuple(it.name for it in project.snapshot().classes if it.session == 0),
        )
