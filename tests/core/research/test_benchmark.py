import json

import numpy as np
import pytest

from handful.core.errors import HandfulError
from handful.core.research.benchmark.published import published_for
from handful.core.research.benchmark.report import as_json, as_table
from handful.core.research.benchmark.runner import Benchmark, run_benchmark
from handful.core.research.benchmark.scoring import score
from handful.core.research.data.protocol import Plan, Protocol, Session, Split
from handful.core.research.rivals import Answers, Rival
from handful.core.research.training import forgetting
from handful.core.research.training.pipeline import Training, train_backbone
from tests.support.datasets import TOY_EPRC, write_dataset


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("colours"))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train_backbone(Training(data, folder, "eprc", "short", TOY_EPRC))
    return folder


class Parrot(Rival):
    """Answers with each input, which the test has set to the answer that it wants."""

    def learn(self, inputs, labels, job=None):
        pass

    def answer(self, inputs):
        return Answers(inputs, np.full(len(inputs), 0.9, np.float32))


def test_figures_are_those_worked_out_by_hand():
    def session(name, rows, labels):
        return Session((name,), Split(np.array([0]), np.array([0])), Split(rows, np.array(labels)))

    answers = np.array([0, 0, 0, 9, 1, 9, 1, 1])
    base = session("a", np.arange(4), [0] * 4)
    draws = ((session("b", np.array([4, 5]), [1, 1]),), (session("b", np.array([6, 7]), [1, 1]),))
    curve = score("parrot", Parrot(), Plan("", Protocol(), (), base, draws), answers)
    first, last = curve.sessions
    assert (first.number, first.all.mean, first.new) == (0, 75, None)
    assert last.all.draws == pytest.approx([400 / 6, 500 / 6])
    assert (last.base.mean, last.new.mean) == (75, 75)
    assert last.new.spread == pytest.approx(25 * 2**0.5)
    assert last.harmonic.draws == pytest.approx([60, 2 * 75 * 100 / 175])
    assert last.calibration_error_new.draws == pytest.approx([0.4, 0.1])
    assert curve.drop.draws == pytest.approx([75 - 400 / 6, 75 - 500 / 6])
    assert curve.average.mean == pytest.approx(75)
    validation = Plan("", Protocol(validation=True), (), base, draws)
    assert score("", Parrot(), validation, answers).sessions[1].all.draws == (62.5, 87.5)


def test_methods_and_rivals_run_through_the_same_sessions(data, tiny_backbone):
    methods = ("default", "cosine", "feature-transform:episodes=20,transform_width=8", "teen")
    benchmark = Benchmark(data, tiny_backbone, methods, ("alpha=5",), Protocol(ways=2, draws=2))
    report = run_benchmark(benchmark)
    assert report.summary.startswith("4 base classes; 4 new (5-shot) in 2 sessions; 32 test")
    for curve in report.curves:
        assert [session.classes for session in curve.sessions] == [4, 6, 8]
        assert curve.method in as_table(report)
    default, cosine, transform, _ = report.curves
    assert min(default.sessions[-1].all.mean, cosine.sessions[-1].all.mean) > 90
    assert (default.settings["alpha"], cosine.settings["alpha"]) == (5, 10)
    assert [stage.title for stage in transform.stages] == ["Backbone", "After the transform"]
    assert default.stages[2].title == "After the projection"  # which is not meta-trained
    assert json.loads(as_json(report))["curves"][0]["drop"]["mean"] == default.drop.mean


def test_without_a_base_sessions_count_from_one(data, tiny_backbone):
    protocol = Protocol(classes=3, ways=1, shots=1, draws=2)
    for curve in run_benchmark(Benchmark(data, tiny_backbone, protocol=protocol)).curves:
        assert [(it.number, it.base) for it in curve.sessions] == [(1, None), (2, None), (3, None)]


def test_a_run_brings_its_method_its_projection_and_a_heatmap_of_each_stage(data, run):
    report = run_benchmark(Benchmark(data, str(run), protocol=Protocol(draws=1)))
    assert [curve.method for curve in report.curves] == ["default", "cosine", "eprc"]
    eprc = report.curves[-1]
    assert eprc.settings["projection_width"] == 16
    titles = ["After pre-training", "After meta-training", "After incremental training"]
    assert [stage.title for stage in eprc.stages] == titles
    assert eprc.stages[2].cosines.mean() < eprc.stages[1].cosines.mean()


def test_the_forgetting_rivals_train_the_runs_own_network(data, run, monkeypatch):
    monkeypatch.setattr(forgetting, "STEPS", 2)
    backbone, methods = str(run / "pretrained.safetensors"), ("fine-tuning", "icarl")
    report = run_benchmark(Benchmark(data, backbone, methods, protocol=Protocol(draws=1)))
    assert [curve.method for curve in report.curves] == list(methods)
    assert all(curve.sessions[0].all.mean > 50 for curve in report.curves)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        (Protocol(base_classes=3), "trained on class 3"),
        (Protocol(validation=True), "trained on the images of the validation split"),
    ],
)
def test_a_backbone_is_not_scored_on_what_it_was_trained_on(data, run, protocol, message):
    with pytest.raises(HandfulError, match=message):
        run_benchmark(Benchmark(data, str(run / "pretrained.safetensors"), protocol=protocol))


@pytest.mark.parametrize(
    ("method", "message"),
    [("icarl", "backbone from `train`"), ("magic", "Choose from"), ("teen:a=1", "no settings")],
)
def test_an_impossible_method_is_refused(data, method, message):
    with pytest.raises(HandfulError, match=message):
        run_benchmark(Benchmark(data, methods=(method,)))


def test_published_curves_are_marked_and_give_their_drop():
    entries = {entry.method: entry for entry in published_for("CIFAR-100")}
    assert (entries["EPRC"].label, entries["EPRC"].drop) == ("EPRC (published)", 26.04)
    assert entries["Feature transformation"].drop == 24.45


def test_names_count_on_a_backbone_that_has_words(data, tiny_worded_backbone):
    def report(shots, methods=("default",), **options):
        protocol = Protocol(base_classes=0, shots=shots, draws=1)
        return run_benchmark(
            Benchmark(data, tiny_worded_backbone, methods, (), protocol, **options)
        )

    named, unnamed = report(0), report(2, ("default", "teen"), names=False)
    assert "0-shot" in as_table(named, []) and "names" in as_table(named, [])
    assert "names" not in as_table(unnamed, [])
    assert named.curves[0].sessions[-1].all.mean < unnamed.curves[0].sessions[-1].all.mean
    for refused in ({"names": False}, {"methods": ("teen",)}):
        with pytest.raises(HandfulError, match="only its name"):
            report(0, **refused)
