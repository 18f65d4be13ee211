import numpy as np
import pytest
from PIL import Image

from handful.core.errors import HandfulError
from tests.support.review import COLOURS


def test_the_nearest_examples_are_of_the_class_and_in_order(project, pile):
    explanation = project.review.explain(pile / "green 0.png", regions=False)
    assert [one.name for one in explanation.neighbours] == ["green"] * 4
    cosines = [one.cosine for one in explanation.neighbours]
    assert cosines == sorted(cosines, reverse=True)


def test_examples_that_are_nothing_like_it_are_not_offered(project, pile):
    assert (
        len(project.review.explain(pile / "red 0.png", neighbours=12, regions=False).neighbours)
        == 6
    )


@pytest.mark.parametrize("turns", range(4))
def test_the_overlay_lights_the_side_that_matches(project, turns):
    pixels = np.full((112, 112, 3), 128, np.uint8)
    pixels[:, :48] = COLOURS["red"]
    explanation = project.review.explain(Image.fromarray(np.rot90(pixels, turns)))
    kept = np.rot90(np.asarray(explanation.overlay), -turns) / pixels
    assert explanation.prediction.best == "red"
    assert kept[:, :32, 0].mean() > 2 * kept[:, -32:, 0].mean()


def test_only_one_readable_image_can_be_explained(project, pile):
    with pytest.raises(HandfulError, match="damaged"):
        project.review.explain(pile / "broken.jpg")
    with pytest.raises(HandfulError, match="single image"):
        project.review.explain(pile)
