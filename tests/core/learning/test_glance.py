from dataclasses import replace

import numpy as np
import pytest

from handful.core.backbones.runtimes.graphs import FLOAT, INT64, Graph
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.export.head_graph import add_head
from handful.core.jobs import UNWATCHED
from handful.core.learning.fitting import fit_head
from handful.core.learning.knowledge import Knowledge
from handful.core.learning.method import METHODS
from handful.core.learning.spaces import Foundation, parts_of
from tests.support.two_parts import CLASSES, NAMES, WIDTHS, draw, taught


@pytest.fixture(scope="module", params=[(3.0, 1.3), (1.8, 3.5)], ids=["quicker", "worded"])
def noise(request):
    return request.param


@pytest.fixture(scope="module")
def head(noise):
    return taught(5, NAMES[:CLASSES], noise=noise)


@pytest.fixture(scope="module")
def asked(noise):
    return draw(range(CLASSES), 50, 3, noise)


def its_part(head, embeddings):
    return parts_of(embeddings, WIDTHS)[head.glance.part]


def quick_part(embeddings):
    return parts_of(embeddings, WIDTHS)[1]


def test_the_quicker_network_goes_first_only_where_it_is_nearly_as_good(head, noise):
    assert head.glance.part == (noise[1] < noise[0])
    assert (head.glance.scorer.weights[-1] > 0) == (head.glance.part == 0)


def test_a_settled_answer_is_the_same_without_the_other_part(head, asked):
    embeddings, _ = asked
    settled, lacking = head.settles(its_part(head, embeddings)), embeddings.copy()
    parts_of(lacking, WIDTHS)[1 - head.glance.part][:] = 0
    assert 0.2 < settled.mean() < 0.99
    whole, glanced = head.judge(embeddings), head.judge(lacking)
    for name in ("probabilities", "familiarity", "known"):
        assert (getattr(whole, name)[settled] == getattr(glanced, name)[settled]).all()
    assert (head.unanswerable(lacking) == ~settled).all()
    assert not head.unanswerable(embeddings).any()


def test_it_costs_next_to_no_accuracy_and_settles_no_stranger(head, asked, noise):
    embeddings, labels = asked
    right, fully = (
        (one.judge(embeddings).best == labels).mean() for one in (head, replace(head, glance=None))
    )
    assert right > fully - 0.005
    assert head.settles(its_part(head, draw(range(12, 30), 20, 4, noise)[0])).mean() < 0.02


@pytest.mark.parametrize(
    "case",
    [{"shots": 1}, {"pictured": range(CLASSES - 1)}, {"glance_doubt": 0}],
    ids=["no trials", "a class that is only a name", "turned off"],
)
def test_some_heads_always_look_fully(case):
    assert taught(**{"shots": 5, "names": NAMES[:CLASSES]} | case).glance is None


def test_a_correction_that_it_was_sure_against_gets_the_slower_network():
    shots, labels = draw(range(4), 6, 2, (1.0, 1.0))
    twin = draw([1], 1, 7, (1.0, 1.0))[0]  # of class 1, but to the quicker network of class 0
    quick_part(twin)[:] = quick_part(draw([0], 1, 8, (1.0, 1.0))[0])
    alike = draw([0], 1, 9, (1.0, 1.0))[0]

    def settled(shots, labels, picked):
        none, background = np.zeros(4, np.int64), draw(range(30, 40), 1, 5)[0]
        known = Knowledge(none, 0 * shots[:4], none, shots, labels, background, picked=picked)
        known = replace(known, widths=WIDTHS, worded=0)
        head = fit_head(METHODS["default"], Foundation(), known, UNWATCHED).head
        assert head.glance.part == 1
        return head.glance.say(head.glanced(its_part(head, alike)))[0]

    assert settled(shots, labels, np.zeros(24, bool)) == 1
    corrected = settled(np.vstack([shots, twin]), np.r_[labels, 1], np.arange(25) == 24)
    assert corrected < 0.5


def test_an_export_mixes_as_the_head_does(head, asked):
    embeddings, graph = asked[0], Graph()
    say = head.glance.say(head.glanced(its_part(head, embeddings)))
    assert all(kind.any() for kind in (say == 0, (say > 0) & (say < 1), say == 1))
    add_head(graph, "x", head, 0.9)
    outputs = {
        "scores": (FLOAT, ["N", CLASSES]),
        "familiarity": (FLOAT, ["N"]),
        "label": (INT64, ["N"]),
    }
    model = graph.model({"x": (FLOAT, ["N", sum(WIDTHS)])}, outputs).SerializeToString()
    scores, familiarity, label = open_session(model).run(list(outputs), {"x": embeddings})
    verdicts = head.judge(embeddings, 0.9)
    np.testing.assert_allclose(scores, verdicts.probabilities, atol=1e-4)
    np.testing.assert_allclose(familiarity, verdicts.familiarity, atol=1e-4)
    assert (label == np.where(verdicts.known, verdicts.best, -1)).all()
