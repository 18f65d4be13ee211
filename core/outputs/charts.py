"""The report's charts, as SVG. The browser draws their text, so that any script shows."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from handful.core.common.snapshots import Heatmap, SessionInfo

SERIES = {
    "all": ("All classes", "#6b5ce7"),
    "base": ("Starting classes", "#0b9688"),
    "new": ("Added classes", "#e07a10"),
}
_GREY = "#80879a"  # reads on a light page and on a dark one
_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), _GREY),
    **dict.fromkeys(("xtick.color", "ytick.color", "grid.color"), _GREY),
}


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(text, format="svg", transparent=True, metadata=unsigned)
    return "<svg" + text.getvalue().partition("<svg")[2]


@matplotlib.rc_context(_STYLE)
def accuracy_chart(sessions: Sequence[SessionInfo], series: Sequence[str]) -> str:
    figure = Figure((9, 3.6), layout="constrained")
    axes = figure.subplots()
    numbers = [session.number for session in sessions]
    for kind in series:
        title, colour = SERIES[kind]
        figures = [getattr(session, kind) for session in sessions]
        value, low, high = np.array(
            [(one.value, one.low, one.high) if one else (np.nan,) * 3 for one in figures]
        ).T
        axes.plot(numbers, value, "o-", color=colour, markersize=5, label=title, clip_on=False)
        if kind == "all":
            axes.vlines(numbers, low, high, color=colour, alpha=0.25, linewidth=7)
    axes.set(xlabel="Session", ylim=(0, 1), xlim=(numbers[0] - 0.5, numbers[-1] + 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    if len(series) > 1:
        figure.legend(loc="outside upper left", ncols=len(series), frameon=False)
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def heatmap_chart(heatmap: Heatmap) -> str:
    count = len(heatmap.names)
    figure = Figure((9, min(8.2, 3.5 + 0.25 * count)), layout="compressed")
    axes = figure.subplots()
    image = axes.imshow(heatmap.cosines, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    places, names = range(count), [*map(_shortened, heatmap.names)]
    size = min(9, 400 / count)
    # Anchored at their ends, since the browser's font is not the one that they were measured in.
    turned = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    axes.set_xticks(places, names, fontsize=size, minor=False, **turned)
    axes.set_yticks(places, names, fontsize=size)
    axes.tick_params(length=0)
    for edge in np.flatnonzero(np.diff(heatmap.sessions)) + 0.5:
        for line in (axes.axhline, axes.axvline):
            line(edge, color="#181b26", alpha=0.7, linewidth=0.6)
    figure.colorbar(image, label="Likeness", ticks=(-1, -0.5, 0, 0.5, 1), aspect=35)
    return _svg(figure)


def _shortened(name: str) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= 24 else f"{name[:12]}…{name[-11:]}"
