"""anomalib's models, with their default settings. A script, so that it can have its own Python.

python anomalib_peer.py                         downloads their weights
python anomalib_peer.py MODEL TRIALS_AS_JSON    as `good_parts.inspect`, with no connection
"""

import json
import os
import sys
import tempfile
import time
from typing import Any

WEIGHTS = "timm/wide_resnet50_2.racm_in1k", "timm/vit_small_patch14_dinov2.lvd142m"


def download() -> None:
    from huggingface_hub import hf_hub_download

    for repository in WEIGHTS:
        hf_hub_download(repository, "model.safetensors")


def inspect(name: str, good: str, tests: str) -> dict[str, Any]:
    from anomalib import models
    from anomalib.data import Folder
    from anomalib.engine import Engine

    # Left out: drawing each answer to a file, and thresholds that need defects and clip the scores.
    model = getattr(models, name)(visualizer=False, post_processor=False, evaluator=False)
    parts = Folder("parts", good, num_workers=0, test_split_mode="none", val_split_mode="none")
    with tempfile.TemporaryDirectory() as scratch:
        engine = Engine(
            default_root_dir=scratch, accelerator="cpu", barebones=True, limit_val_batches=0
        )
        engine.fit(model, datamodule=parts)
        start = time.perf_counter()
        batches = engine.predict(model, data_path=tests)
        seconds = time.perf_counter() - start
    oddness = {str(one.image_path): float(one.pred_score) for batch in batches for one in batch}
    return {"seconds": seconds, "oddness": oddness}


def _refuse_connections(event: str, arguments: object) -> None:
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        raise OSError("The peer may not use the network.")


if __name__ == "__main__":
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1")
    if len(sys.argv) == 1:
        download()
    else:
        os.environ["HF_HUB_OFFLINE"] = "1"
        sys.addaudithook(_refuse_connections)
        print(json.dumps([inspect(sys.argv[1], *trial) for trial in json.loads(sys.argv[2])]))
