"""What must hold after any edits, on real pictures. The edits are seeded draws."""

import numpy as np
import pytest

from tests.support.real import EMPTY, SETS, Model, classes_of, half, pictures_of


def more_classes(model, rng, sets):
    names = [name for it in sets for name in classes_of(it) if name not in model.names]
    chosen = rng.permutation(names)[: rng.integers(1, 4)].tolist()
    return model.drawn(chosen, rng.choice([0, 1, 5, 20], len(chosen)), int(rng.integers(99)))


def swapped(before, after, old):
    """Whose answer went from one of the `old` classes to another."""
    return (before != after) & np.isin(after, old)


@pytest.mark.parametrize(("base", "seed"), [("grocery", 0), ("grocery", 1), ("everyday", 2)])
def test_no_new_class_changes_the_answer_between_two_of_a_bases(base, seed):
    rng, model = np.random.default_rng(seed), Model.bundled(base)
    asked, old = np.vstack([half(it, "test")[0] for it in SETS]), model.names
    if seed:  # a base that has been corrected is held to it too
        model = model.taught({old[seed]: pictures_of("beagle", 2)})
    before = model.fitted().best(asked)
    for _ in range(3):
        model = more_classes(model, rng, SETS)
        assert not swapped(before, model.fitted().best(asked), old).any()


def test_five_beagles_cost_the_grocery_base_nothing():
    base, asked = Model.bundled("grocery"), half("grocery", "test")[0]
    taught = base.drawn(["beagle"], 5)
    assert (taught.fitted().best(asked) == base.fitted().best(asked)).all()
    assert taught.fitted().accuracy("pets") == 100
    assert (taught.fitted(families=False).best(asked) != base.fitted().best(asked)).any()


@pytest.mark.parametrize("shots", [1, 5])
@pytest.mark.parametrize(
    ("name", "unrelated"),
    [("grocery", "pets"), ("pets", "eurosat"), ("trash", "pets"), ("eurosat", "grocery")],
)
def test_an_unrelated_class_changes_at_most_one_answer_in_100(name, unrelated, shots):
    (vectors, truth), changed, gained = half(name, "test"), [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        model = EMPTY.drawn(rng.permutation(classes_of(name))[:10].tolist(), shots, seed)
        own = np.isin(truth, model.names)
        models = model, more_classes(model, rng, [unrelated])
        before, after = (it.fitted().best(vectors[own]) for it in models)
        changed.append(swapped(before, after, model.names).mean())
        gained.append((after == truth[own]).mean() - (before == truth[own]).mean())
    assert np.mean(changed) <= 0.01 and np.mean(gained) >= -0.005


@pytest.mark.parametrize("base", [None, "grocery", "everyday"])
def test_a_taught_picture_gets_its_label_however_wrong(base):
    rng = np.random.default_rng(0)
    model = (Model.bundled(base) if base else EMPTY).drawn(classes_of("trash"), 5)
    for name in SETS:
        strays = rng.permutation(half(name, "test")[0])[:3]
        model = model.taught({str(rng.choice(model.names)): strays})
    verdicts = model.fitted().head.judge(model.support.shots, strictness=1)
    assert (verdicts.best == model.support.labels).all() and verdicts.known.all()
    if base == "grocery":  # a few pictures hardly move a class of many
        without = model.fitted(recall_radius=0).head.judge(model.support.shots)
        assert (without.best != model.support.labels).any()
