"""What a close head has beyond an ordinary one, as safetensors bytes."""

from dataclasses import replace

import numpy as np
from safetensors.numpy import load, save

from handful.core.learning.close.banks import Bank
from handful.core.learning.close.head import CloseHead, Pools
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.tolerance import Tolerance
from handful.core.learning.head import Head


def pack_lens(head: CloseHead) -> bytes:
    lens, tolerance, depth = head.lens, head.tolerance, len(head.pools.centre)
    banks = [bank for pair in lens.banks for bank in pair] + list(tolerance.banks)
    values = vars(head.pools) | {
        "patches": Bank.joined(banks, depth).patches,
        "sizes": np.array([len(bank.patches) for bank in banks], np.int64),
        "probes": lens.probes,
        "trust": lens.trust,
        "stamp": lens.stamp,
        "plainest": np.array([lens.plainest, tolerance.plainest]),
        "patches_only": np.array([lens.patches_only]),
        "typicals": tolerance.typicals,
        "rooms": tolerance.rooms,
        "marked": head.marked,
    }
    return save({name: np.ascontiguousarray(value) for name, value in values.items()})


def with_lens(head: Head, data: bytes) -> CloseHead:
    arrays, shown = load(data), int(head.scorer.pictured.sum())
    plainest, plain_if_unmarked = arrays["plainest"].tolist()
    sizes = len(arrays["sizes"]), len(arrays["marked"])
    if sizes != (3 * shown, head.classes) or not 0 <= plainest < max(shown, 1):
        raise ValueError("The lens is of other classes.")
    pieces = np.split(arrays["patches"], np.cumsum(arrays["sizes"]))[:-1]
    # Only fitting asks which shot a patch came from.
    banks = [Bank(patches, np.zeros(len(patches), np.int64)) for patches in pieces]
    searched = [banks[2 * label : 2 * label + 2] for label in range(shown)]
    lens = Lens(searched, arrays["probes"], arrays["trust"], arrays["stamp"], plainest)
    return CloseHead(
        **vars(head),
        lens=replace(lens, patches_only=bool(arrays.get("patches_only", False))),
        pools=Pools(arrays["centre"], arrays["whitening"], arrays["strength"]),
        tolerance=Tolerance(
            banks[2 * shown :], arrays["typicals"], arrays["rooms"], plain_if_unmarked
        ),
        marked=arrays["marked"],
    )
