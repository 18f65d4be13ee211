"""The report's charts, as SVG. The browser draws their text, so that any script shows."""

import io
import math
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from handful.core.actions.heatmaps import session_edges
from handful.core.common.abridging import abridged
from handful.core.common.findings import SERIES
from handful.core.common.snapshots import Heatmap, SessionInfo

_COLOURS = {"all": "#6b5ce7", "base": "#0b9688", "new": "#e07a10"}
_MOST_LABELS = 15  # across the page
_LONGEST_NAME = 60
_ROW, _LETTER, _FIGURE = 0.15, 0.075, 0.42  # inches: of a row, a letter, a cell with its cosine
_PIXELS = 100  # to the inch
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
    """A panel for each series, so that none hides another."""
    figure = Figure((9, 3.2), layout="constrained")
    panels = figure.subplots(1, len(series), sharey=True, squeeze=False)[0]
    numbers = [session.number for session in sessions]
    named = sessions[:: -math.ceil(len(sessions) * len(series) / _MOST_LABELS)]
    for axes, kind in zip(panels, series, strict=True):
        figures = [getattr(session, kind) for session in sessions]
        value, low, high = np.array(
            [(one.value, one.low, one.high) if one else (np.nan,) * 3 for one in figures]
        ).T
        axes.plot(numbers, value, "o-", color=_COLOURS[kind], markersize=5, clip_on=False)
        axes.vlines(numbers, low, high, color=_COLOURS[kind], alpha=0.25, linewidth=7)
        for session in named:
            if one := getattr(session, kind):
                above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
                axes.annotate(f"{one.value:.0%}", (session.number, one.value), **above)
        axes.set_title(SERIES[kind], loc="left", fontweight="bold", pad=20)
        axes.set(ylim=(0, 1), xlim=(numbers[0] - 0.5, numbers[-1] + 0.5))
        axes.set_xticks([one.number for one in named], [f"{one.classes_seen:,}" for one in named])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
    figure.supxlabel("Classes known, after each teaching", fontsize=9)
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def heatmap_chart(heatmap: Heatmap) -> str:
    """With many classes it is wider than the text, so that their names stay legible."""
    count, places = len(heatmap.names), range(len(heatmap.names))
    printable = ["".join(c if c.isprintable() else " " for c in name) for name in heatmap.names]
    names = abridged(printable, lambda name: len(name) <= _LONGEST_NAME)
    # Laid out by hand, since the browser's font is not the one that names would be measured in.
    margin = 0.2 + _LETTER * max(map(_letters_wide, names))
    side = max(_ROW * count, min(0.7 * count, 7.8 - margin), 2)
    width, height = margin + side + 1.2, margin + side + 0.1
    figure = Figure((width, height))
    axes = figure.add_axes((margin / width, margin / height, side / width, side / height))
    image = axes.imshow(heatmap.cosines, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    turned = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    axes.set_xticks(places, names, minor=False, **turned)
    axes.set_yticks(places, names)
    axes.tick_params(length=0)
    for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
        for label, name in zip(labels, heatmap.names, strict=True):
            label.set_fontstyle("italic" if name in heatmap.by_name else "normal")
    for edge in session_edges(heatmap.sessions):
        for line in (axes.axhline, axes.axvline):
            line(edge - 0.5, color="#181b26", alpha=0.7, linewidth=0.8)
    for (row, column), cosine in np.ndenumerate(heatmap.cosines) if side / count >= _FIGURE else ():
        ink = "white" if abs(cosine) > 0.6 else "black"
        text = f"{cosine:z.2f}".replace("-", "−")
        axes.text(column, row, text, ha="center", va="center", color=ink, size=8)
    tall = min(side, 3)
    bar = (
        (margin + side + 0.2) / width,
        (margin + side - tall) / height,
        0.15 / width,
        tall / height,
    )
    figure.colorbar(image, figure.add_axes(bar), label="Cosine similarity", ticks=(-1, 0, 1))
    return f'<figure style="width: min({width * _PIXELS:.0f}px, 96vw)">{_svg(figure)}</figure>'


def _letters_wide(name: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in name)
