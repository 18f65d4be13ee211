import dataclasses

import pytest

from handful.core.errors import HandfulError
from handful.core.project import Project
from handful.core.research.benchmark.runner import Benchmark, run_benchmark
from handful.core.research.data.protocol import Protocol
from handful.core.research.training.pipeline import Training, train, train_backbone
from handful.core.research.training.recipes import system_for
from handful.core.research.training.runs import Run
from handful.core.research.training.saved_backbones import from_run
from tests.support.datasets import write_dataset

TOY = ("scale=0.05", "side=16", "hidden=16", "epochs=4", "batch=16")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    data = write_dataset(tmp_path_factory.mktemp("colours"))
    training = Training(data, tmp_path_factory.mktemp("run"), "handful", "short", TOY)
    train(training)
    return training


def test_the_base_model_joins_two_blocks_at_four_angles(finished):
    with Project.open(Run(finished.folder).base_file) as project:
        assert project.backbone_spec.width == 4 * (16 + 32)


def test_a_benchmark_gives_the_default_head_the_recipes_settings(finished):
    report = run_benchmark(
        Benchmark(finished.data, str(finished.folder), protocol=Protocol(shots=2, draws=1))
    )
    assert report["default"].settings == dataclasses.asdict(system_for("handful").method)
    assert report["default"].sessions[-1].all.mean > 50


def test_other_views_share_the_weights_and_are_another_backbone(finished, tmp_path):
    settings = (*TOY, "views=1", "blocks=1")
    train_backbone(
        dataclasses.replace(
            finished, folder=tmp_path, settings=settings, pretrained=finished.folder
        )
    )
    plain, viewing = from_run(Run(tmp_path)), from_run(Run(finished.folder))
    assert plain.weights == viewing.weights
    assert plain.spec.fingerprint != viewing.spec.fingerprint
    assert plain.spec.networks[0].arguments == {"scale": 0.05}
    assert viewing.network().width == plain.spec.width == 32


@pytest.mark.parametrize(
    ("method", "setting", "message"),
    [("handful", "views=4", "views from 1, 2, 8"), ("eprc", "views=2", "one view")],
)
def test_views_that_cannot_be_had_are_refused_before_training(method, setting, message):
    with pytest.raises(HandfulError, match=message):
        system_for(method).with_settings([setting])
