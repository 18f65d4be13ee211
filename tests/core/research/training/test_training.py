import dataclasses
import json
import math
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.research.training.pipeline import Training, train_backbone
from handful.core.research.training.recipes import system_for
from handful.core.research.training.runs import METATRAINED, PRETRAINED, Run
from tests.support.datasets import TOY_EPRC, write_dataset


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("colours"))


@pytest.fixture(scope="module")
def finished(data, tmp_path_factory):
    training = Training(data, tmp_path_factory.mktemp("run"), "eprc", "short", TOY_EPRC)
    train_backbone(training)
    return training


def weights(training, stage=METATRAINED):
    return Run(training.folder).weights_file(stage).read_bytes()


def test_the_defaults_are_the_papers_schedules():
    first, second = system_for("feature-transform"), system_for("eprc")
    assert (first.recipe.epochs, first.recipe.batch, first.recipe.dropout) == (100, 128, 0.5)
    assert second.brief == "400 epochs with rotation, then 100 of mix-up, then 100,000 episodes"
    assert (second.method.meta_queries, second.method.tuning_steps) == (64, 1000)
    assert system_for("feature-transform", side=84).recipe.architecture == "resnet18"
    assert system_for("eprc", side=84).method.meta_queries == 16


def test_zeta_1_does_not_let_opposites_match():
    assert not system_for("eprc").with_settings(["zeta=1"]).method.even_scores


def test_every_phase_runs_on_the_base_classes_and_meta_training_moves_the_backbone(finished):
    run = Run(finished.folder)
    losses = run.losses()
    assert [it.phase for it in losses] == ["Pre-training"] * 3 + ["Mix-up"] * 2 + ["Meta-training"]
    assert losses[2].loss < losses[0].loss
    assert run.record()["data"]["classes"] == [f"class {index}" for index in range(4)]
    before, after = (load_file(run.weights_file(it)) for it in (PRETRAINED, METATRAINED))
    assert not np.allclose(*(it["layers.0.body.0.0.weight"] for it in (before, after)))
    assert not list(run.folder.glob("*.checkpoint"))


@pytest.mark.parametrize(("phase", "step"), [("Pre-training", 7), ("Mix-up", 0), ("Mix-up", 1)])
def test_a_stopped_run_resumes_to_the_same_weights(finished, tmp_path, phase, step):
    training = dataclasses.replace(finished, folder=tmp_path)
    job = Job(lambda now: (now.stage, now.done) == (phase, step) and job.cancel.set())
    with pytest.raises(Cancelled):
        train_backbone(training, job)
    seen = []
    train_backbone(training, Job(lambda now: seen.append((now.stage, now.done))))
    assert ("Pre-training", 0) not in seen
    assert weights(training) == weights(finished)


def test_the_log_holds_each_phases_loss_of_guessing(finished):
    chances = {it.phase: it.chance for it in Run(finished.folder).losses()}
    assert [*chances.values()] == pytest.approx([math.log(16), math.log(4), math.log(4)])


def test_a_run_from_before_some_settings_were_added_resumes(finished, tmp_path):
    run = Run(shutil.copytree(finished.folder, tmp_path / "run"))
    record = json.loads(run.record_file.read_text())
    del record["recipe"]["optimiser"], record["recipe"]["hidden"], record["method"]["tunes_base"]
    record["method"]["centring"] = 0.0
    run.record_file.write_text(json.dumps(record))
    run.weights_file(METATRAINED).unlink()
    training = dataclasses.replace(finished, folder=run.folder)
    train_backbone(training)
    assert weights(training) == weights(finished)


def test_another_seed_gives_other_weights(finished, tmp_path):
    training = dataclasses.replace(finished, folder=tmp_path, settings=(*TOY_EPRC, "seed=1"))
    train_backbone(training)
    assert weights(training, PRETRAINED) != weights(finished, PRETRAINED)


def test_an_ablation_shares_the_pre_training_of_another_run(finished, tmp_path):
    training = dataclasses.replace(
        finished, folder=tmp_path, settings=(*TOY_EPRC, "zeta=1"), pretrained=finished.folder
    )
    stages = set()
    train_backbone(training, Job(lambda now: stages.add(now.stage)))
    assert "Pre-training" not in stages
    assert weights(training, PRETRAINED) == weights(finished, PRETRAINED)
    assert weights(training) != weights(finished)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"settings": (*TOY_EPRC, "epochs=4")}, "epochs=3, not 4"),
        ({"base_classes": 5}, "other classes"),
        ({"settings": ("colour=red",)}, "one of: architecture, .* zeta"),
    ],
)
def test_a_run_is_not_resumed_with_other_settings(finished, changes, message):
    with pytest.raises(HandfulError, match=message):
        train_backbone(dataclasses.replace(finished, **changes))


def test_a_folder_with_other_files_is_left_alone(finished, tmp_path):
    (tmp_path / "base.handful").write_text("mine")
    with pytest.raises(HandfulError, match="holds other files"):
        train_backbone(dataclasses.replace(finished, folder=tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["base.handful"]


def test_any_folder_trains_with_some_images_held_out_and_a_bad_one_named(tmp_path):
    data = write_dataset(tmp_path / "data", 3, 4, 0, ordered=False) / "train"
    (data / "class 1" / "bad.png").write_bytes(b"not a picture")
    training = Training(data, tmp_path / "run", settings=("epochs=1", "scale=0.25"))
    classes, skipped, _ = train_backbone(training)
    assert [(len(it.train), len(it.test)) for it in classes] == [(3, 1), (4, 1), (3, 1)]
    assert [it.path for it in skipped] == [str(data / "class 1" / "bad.png")]
