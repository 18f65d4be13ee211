"""The one place that imports OpenVINO, which reports to its maker if its telemetry can load."""

import sys

import numpy as np

from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.export.exporting import TOLERANCE


def assert_openvino_agrees(path, *batches):
    sys.modules["openvino_telemetry"] = None
    import openvino

    session = open_session(path)
    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    for images in batches:
        found, expected = model(images), session.run(None, {"images": images})
        for at, port in enumerate(session.get_outputs()):
            for key in (at, port.name):
                np.testing.assert_allclose(found[key], expected[at], atol=TOLERANCE, strict=True)
