"""The one place that imports ONNX Runtime, whose telemetry is on unless told otherwise."""

import functools
import os
from pathlib import Path
from typing import TypeAlias

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library starts

import numpy as np
import onnxruntime

onnxruntime.disable_telemetry_events()  # for builds that do not read the variable

Session: TypeAlias = onnxruntime.InferenceSession

# The graph c = MatMulInteger(uint8[16, 16] a, int8[16, 16] b). Importing onnx to write it is slow.
_ONE_PRODUCT = bytes.fromhex(
    "08083a5e0a1a0a01610a0162120163220d4d61744d756c496e74656765723a001201675a130a0161120e0a0c"
    "080212080a0208100a0208105a130a0162120e0a0c080312080a0208100a02081062130a0163120e0a0c0806"
    "12080a0208100a02081042040a00100d"
)


def open_session(model: Path | bytes, threads: int = 0) -> Session:
    """A session on the CPU, which any number of threads may run at once. 0 threads is all."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Its plan for reusing buffers picks ones that have left the cache. The arena's are still warm.
    options.enable_mem_reuse = False
    # Idle threads that spin would take the cores from decoding.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return Session(model, options, providers=["CPUExecutionProvider"])


@functools.cache
def products_overflow() -> bool:
    """Whether products with signed 8-bit weights overflow here, as on x86 without VNNI."""
    largest = {"a": np.full((16, 16), 255, np.uint8), "b": np.full((16, 16), 127, np.int8)}
    (sums,) = open_session(_ONE_PRODUCT, 1).run(None, largest)
    return bool((sums != 16 * 255 * 127).any())
