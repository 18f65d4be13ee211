"""Loops that OpenVINO runs too. It can't read a Scan whose body uses values from outside it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from onnx import TensorProto

from handful.core.backbones.runtimes.graphs import INT64, Graph, Port


def looped(
    g: Graph,
    over: Sequence[str],
    step: Callable[..., Mapping[str, Port]],
    carried: Sequence[tuple[str, Port]] = (),
) -> list[str]:
    """Go along the first axis of the values `over`, together.

    `step(body, *carried, *rows)` returns its outputs, with their types: first the next value of
    each that is `carried`, then any others. The result is the last of the former, and the latter
    stacked along a new first axis. For OpenVINO, no start may be an empty constant.
    """
    body = g.inner()
    turn, going = body.named("turn"), body.named("going")
    flag: Port = TensorProto.BOOL, []
    state = {body.named(f"carried_{at}"): port for at, (_, port) in enumerate(carried)}
    outputs = step(body, *state, *(body("Gather", values, turn) for values in over))
    graph = body.body(
        {turn: (INT64, []), going: flag, **state}, {body("Identity", going): flag, **outputs}
    )
    count = g("Squeeze", g("Shape", over[0], end=1))
    starts = (start for start, _ in carried)
    return g.several("Loop", len(outputs), count, np.True_, *starts, body=graph)
