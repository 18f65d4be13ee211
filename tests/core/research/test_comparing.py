"""Paired differences, earlier runs, and a head of one's own."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from handful import HandfulError, benchmark
from handful.app.cli.main import main
from handful.core.common.arrays import softmax, unit
from handful.core.research.benchmark.differences import Difference
from handful.core.research.benchmark.history import keep, kept_runs, read_report
from handful.core.research.benchmark.report import as_json
from tests.support.data import CHECKOUT
from tests.support.datasets import write_dataset


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Each class has a training image of the next one's colour, so that the draws matter."""
    folder = write_dataset(tmp_path_factory.mktemp("sets") / "colours", 40, 3, 2, ordered=False)
    for number in range(39):
        with Image.open(folder / "train" / f"class {number + 1}" / "0.png") as image:
            image.rotate(90).save(folder / "train" / f"class {number}" / "2.png")
    return folder


@pytest.fixture(scope="module")
def run(data, tiny_backbone):
    def ran(heads=None, folder=data, **options):
        usual = {"methods": "cosine", "base_classes": 10, "ways": 15, "shots": 1, "draws": 3}
        return benchmark(folder, heads, backbone=tiny_backbone, **usual | options)

    return ran


class Cosine:
    """Changes itself and all that it is given, as a head may."""

    def __init__(self, finish=lambda scores: scores):
        self.means, self.finish = [], finish

    def learn(self, embeddings, labels):
        self.means += [embeddings[labels == label].mean(0) for label in np.unique(labels)]
        embeddings[:], labels[:] = 0, 0

    def scores(self, embeddings):
        return self.finish(unit(embeddings) @ unit(np.array(self.means)).T)


def test_the_interval_is_that_of_a_paired_t_test():
    first, second = [70, 60, 80, 65], [68, 59.5, 77, 64]
    found = Difference.paired(first, second)
    assert found.mean == 1.625
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)
    assert str(found) == "+1.62 (-0.14 to +3.39)"
    assert str(Difference.paired([70], [71])) == "-1.00"


def test_a_head_of_ones_own_scores_as_the_method_that_it_copies(run):
    head = Cosine()
    report = run({"mine": head, "sure": Cosine(lambda it: softmax(30 * it))})
    mine, sure, cosine = report.curves
    assert mine.average == sure.average == cosine.average and mine.average.spread > 0
    assert report.difference("mine", "cosine") == Difference(0, 0, 0)
    assert mine.sessions[-1].calibration_error is None
    assert sure.sessions[-1].calibration_error.mean > 0
    assert head.means == []


@pytest.mark.parametrize(
    ("heads", "options", "message"),
    [
        ({"mine": Cosine}, {}, "not a class"),
        (Cosine(), {}, "Give each head a name"),
        ({"cosine": Cosine()}, {}, "another name"),
        ({"mine": Cosine(lambda it: it.argmax(1))}, {}, r"shape \(20,\).*here \(20, 10\)"),
        ({"mine": Cosine(lambda it: it * np.nan)}, {}, "NaN"),
        ({"mine": Cosine()}, {"shots": 0}, "only its name"),
    ],
)
def test_a_mistaken_head_is_told_what_is_wrong(run, heads, options, message):
    with pytest.raises(HandfulError, match=message):
        run(heads, **options)


def test_the_example_in_the_manual_runs(data, tiny_backbone, tmp_path, monkeypatch, capsys):
    example = (CHECKOUT / "docs" / "research.md").read_text("utf-8").split("```python")[1]
    shutil.copytree(data, tmp_path / "data" / "cifar100")
    monkeypatch.chdir(tmp_path)
    exec(example.split("```")[0].replace('"quick"', repr(tiny_backbone)), {})
    *table, accuracy, difference = capsys.readouterr().out.splitlines()
    assert float(accuracy) > 50
    assert table[-2].startswith("mine - cosine") and difference in table[-2]


def test_draws_that_are_all_alike_give_no_interval(run):
    report = run(methods=["cosine", "teen"], shots=3)
    assert report.difference("teen", "cosine").low is None
    assert "needs two draws that differ" in str(report)


def test_runs_pair_only_on_the_same_draws_of_the_same_images(run, data, tmp_path):
    report, moved = run(), shutil.copytree(data, tmp_path / "colours")
    assert report.unlike(run(folder=moved, methods="teen")) == ""
    assert "seed 1, not 0" in report.unlike(run(seed=1))
    assert "validation on, not off" in report.unlike(run(validation=True))
    Image.new("RGB", (16, 16)).save(moved / "test" / "class 20" / "0.png")
    assert "other images" in report.unlike(run(folder=moved))


def test_the_command_reports_differences_and_pairs_an_earlier_run(
    data, tiny_backbone, tmp_path, capsys
):
    command = ["benchmark", str(data), "--backbone", tiny_backbone, "--shots=1", "--ways=20"]
    assert main([*command, "--method", "cosine", "teen", "pca", "--format=json"]) == 0
    (earlier := tmp_path / "earlier.json").write_text(text := capsys.readouterr().out)
    record = json.loads(text)
    last = {it["method"]: it["sessions"][-1]["all"]["draws"] for it in record["curves"]}
    assert len(record["differences"]) == 3
    for pair in record["differences"]:
        assert pair["last"] == vars(Difference.paired(last[pair["first"]], last[pair["second"]]))
    command += ["--method", "teen", "--against", str(earlier)]
    assert main(command) == 0
    assert "teen - teen (earlier)  +0.00 (+0.00 to +0.00)" in capsys.readouterr().out
    assert main([*command, "--draws=2"]) == 1
    said = capsys.readouterr()
    assert "draws 5, not 2" in said.err and "Paired" not in said.out


def test_a_kept_run_comes_back_whole_and_can_be_forgotten(run, tmp_path, monkeypatch):
    first, report = run(seed=1), run(methods=["default", "teen"])
    monkeypatch.setenv("HANDFUL_HOME", str(tmp_path))
    keep(first).file.with_suffix(".npz").write_bytes(b"cut short")
    keep(report).file.with_name("20200101-000000-000000.json").write_text("{")
    latest, older = kept_runs()
    assert as_json(latest.with_heatmaps()) == as_json(report)
    assert latest.with_heatmaps()["default"].stages[1].names == report["default"].stages[1].names
    assert older.with_heatmaps()["cosine"].sessions == first["cosine"].sessions
    latest.forget()
    assert [it.file for it in kept_runs()] == [older.file]


@pytest.mark.parametrize("change", [{"curves": []}, {"curves": 3}, {"draws": ["one"]}])
def test_a_file_that_is_no_report_is_refused(run, tmp_path, change):
    (tmp_path / "benchmark.json").write_text(json.dumps(json.loads(as_json(run())) | change))
    with pytest.raises(HandfulError, match="not a benchmark's report"):
        read_report(tmp_path)
