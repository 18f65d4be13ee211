"""Writing a convolutional network's ONNX graph straight from its weights."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto

from handful.core.backbones.families.transformer import Tensors
from handful.core.backbones.runtimes.graphs import FLOAT, UINT8, Graph
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats

BATCH_NORM_EPSILON = 1e-5


class Convnet(Graph):
    """Its values are maps [1, channels, rows, columns], in float32."""

    def __init__(self, spec: NetworkSpec, weights: Path) -> None:
        super().__init__()
        self.spec, self.tensors = spec, Tensors(weights)
        self.channels = 3  # of the latest convolution

    def picture(self) -> str:
        """The pixels, normalised. Padding keeps this from being folded into the first layer."""
        mean, std = 255 * np.array([self.spec.mean, self.spec.std], np.float32)[..., None, None]
        pixels = self("Cast", self("Transpose", "pixels", perm=[0, 3, 1, 2]), to=FLOAT)
        return self("Mul", self("Sub", pixels, mean), 1 / std)

    def biased(self, maps: str, layer: str) -> str:
        return self._convolved(maps, *self.tensors.norm(layer))

    def normed(
        self, maps: str, layer: str, norm: str, stride: int = 1, *, apart: bool = False
    ) -> str:
        """A convolution with its batch norm folded in; of each channel on its own if `apart`."""
        scale, shift = self.tensors.norm(norm)
        scale = scale / np.sqrt(self.tensors[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        kernel = self.tensors[f"{layer}.weight"] * scale[:, None, None, None]
        bias = shift - scale * self.tensors[f"{norm}.running_mean"]
        return self._convolved(maps, kernel, bias, stride, len(kernel) if apart else 1)

    def finished(self, pooled: str, opset: int) -> ModelProto:
        if self.channels != self.spec.width:
            raise ValueError("the record has another width")
        self("Flatten", pooled, name="embedding")
        side, width = self.spec.side, self.spec.width
        pixels, embedding = (UINT8, [1, side, side, 3]), (FLOAT, [1, width])
        return self.model({"pixels": pixels}, {"embedding": embedding}, opset)

    def _convolved(
        self, maps: str, kernel: Floats, bias: Floats, stride: int = 1, groups: int = 1
    ) -> str:
        self.channels, size = len(kernel), kernel.shape[-1]
        shape: dict[str, Any] = {"kernel_shape": [size] * 2, "pads": [size // 2] * 4}
        return self("Conv", maps, kernel, bias, group=groups, strides=[stride] * 2, **shape)
