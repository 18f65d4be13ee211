"""The one place that imports ONNX Runtime, whose telemetry is on unless told otherwise."""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library starts

import onnxruntime

onnxruntime.disable_telemetry_events()  # for builds that do not read the variable

Session = onnxruntime.InferenceSession


def open_session(model: Path | bytes, threads: int = 0) -> Session:
    """A session on the CPU, which any number of threads may run at once. 0 threads is all."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from decoding.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # On x86 without VNNI the quickest 8-bit product overflows. This chooses an exact one there.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return Session(model, options, providers=["CPUExecutionProvider"])
