import io

import numpy as np
import pytest
from PIL import Image

from handful.core.backbones.reading import decoded_side, pixels_of
from handful.core.backbones.runtimes.graphs import UINT8, Graph
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.export.resizing import squashed
from handful.core.images.decoding import decode

SIZES = [(1, 1), (32, 32), (224, 224), (256, 256), (464, 348), (700, 9), (1301, 1283), (1925, 2000)]
SIZES += [(2563, 2567), (3202, 3204), (3845, 3841)]  # reduced by 4, 5 and 6, with a rim left over


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_the_graph_gives_the_pixels_that_the_app_sees(size):
    g = Graph()
    g("Identity", squashed(g, "picture", 224), name="out")
    model = g.model({"picture": (UINT8, ["H", "W", 3])}, {"out": (UINT8, [224, 224, 3])})
    picture = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    Image.fromarray(picture).save(file := io.BytesIO(), "BMP")
    (found,) = open_session(model.SerializeToString(), 1).run(None, {"picture": picture})
    assert np.array_equal(found, pixels_of(decode(file.getvalue(), decoded_side(224)), 224))
