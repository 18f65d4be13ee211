"""The row for good parts only."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.inspection import SETS
from benchmarks.speed.measuring import PEERS, fresh, run
from benchmarks.speed.rows.table import Line, Lines, row
from benchmarks.speed.workspace import Workspace

DRAWS = 3
MODELS = "Patchcore", "AnomalyDINO"
PEER = PEERS.with_name("anomalib_peer.py")


@row
def anomalib(space: Workspace) -> Lines:
    if (python := space.anomalib_python) is None:
        sys.exit("The row anomalib needs --anomalib-python.")
    run(python, "-P", PEER)
    for name in SETS:
        data = space.data / name
        goods = (space.made(f"{name}-good-{n}", "good_parts.draw", data, n) for n in range(DRAWS))
        trials = json.dumps([(str(good), str(data / "test")) for good in goods])
        ours = fresh("good_parts.inspect", trials)
        for model in MODELS:
            theirs = run(python, "-P", PEER, model, trials).answer
            yield Line(f"Five good {name}: a picture", _seconds(ours), model, _seconds(theirs))
            yield Line(f"Five good {name}: AUROC", _auroc(ours), model, _auroc(theirs), "%")


def _seconds(trials: Sequence[Any]) -> float:
    return fmean(one["seconds"] / len(one["oddness"]) for one in trials)


def _auroc(trials: Sequence[Any]) -> float:
    from sklearn.metrics import roc_auc_score

    def of(oddness: dict[str, float]) -> float:
        faulty = [Path(path).parent.name != "good" for path in oddness]
        return roc_auc_score(faulty, list(oddness.values()))

    return 100 * fmean(of(one["oddness"]) for one in trials)
