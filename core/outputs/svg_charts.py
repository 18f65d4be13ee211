"""The accuracy chart and the heatmap as SVG. The browser draws the text, so any script shows."""

import base64
import io
from collections.abc import Sequence
from html import escape

import numpy as np
from PIL import Image

from handful.core.common.snapshots import Heatmap, SessionInfo

_SERIES = {
    "All classes": "#5646dc",
    "Base classes": "#0b9688",
    "New classes": "#e07a10",
    "Harmonic mean": "#d23f87",
}
_SCALE = ((33, 102, 172), (247, 247, 247), (178, 24, 43))  # at cosine -1, 0 and 1
_MOST_NAMES = 110


def _text(x: float, y: float, words: str, anchor: str = "end", more: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" dy=".35em"'
    return f"<text {place} {more}>{escape(words)}</text>"


def _svg(width: int, height: int, title: str, parts: list[str]) -> str:
    start = f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{title}">'
    return "".join([start, *parts, "</svg>"])


def accuracy_chart(sessions: Sequence[SessionInfo]) -> str:
    first, span = sessions[0].number, max(sessions[-1].number - sessions[0].number, 1)

    def x_of(number: int) -> float:
        return 70 + 800 * (number - first) / span

    def y_of(share: float) -> float:
        return 310 - 270 * share

    parts = [_text(470, 352, "Session", "middle")]
    for share in np.linspace(0, 1, 6):
        parts.append(f'<path class="grid" d="M50 {y_of(share):.1f}H890"/>')
        parts.append(_text(42, y_of(share), f"{share:.0%}"))
    for session in sessions[:: len(sessions) // 20 + 1]:
        parts.append(_text(x_of(session.number), 328, str(session.number), "middle"))
    legend = 50
    for column, (title, colour) in enumerate(_SERIES.items()):
        points = []
        for session in sessions:
            shares = [
                one.value if one else None for one in (session.all, session.base, session.new)
            ]
            if (share := [*shares, session.harmonic][column]) is not None:
                points.append((x_of(session.number), y_of(share), f"{title}: {share:.1%}"))
        if not points:
            continue
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y, _ in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for x, y, tip in [*points, (legend, 12, title)]:
            dot = f'cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"'
            parts.append(f"<circle {dot}><title>{tip}</title></circle>")
        parts.append(_text(legend + 10, 12, title, "start"))
        legend += 140
    return _svg(900, 365, "Accuracy per session", parts)


def _coloured(cosines: np.ndarray, place: str) -> str:
    channels = [np.interp(cosines, (-1, 0, 1), channel) for channel in zip(*_SCALE, strict=True)]
    png = io.BytesIO()
    Image.fromarray(np.dstack(channels).astype(np.uint8)).save(png, "PNG")
    address = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<image {place} preserveAspectRatio="none" href="{address}"/>'


def heatmap_chart(heatmap: Heatmap) -> str:
    count, left, side = len(heatmap.names), 150, 680
    cell = side / count
    parts = [_coloured(heatmap.cosines, f'x="{left}" y="8" width="{side}" height="{side}"')]
    size = f'font-size="{min(12, max(6, cell * 0.9)):.1f}"'
    for index in range(0, count, count // _MOST_NAMES + 1):
        name, middle = heatmap.names[index], (index + 0.5) * cell
        name = name if len(name) <= 24 else f"{name[:12]}…{name[-11:]}"
        parts.append(_text(left - 5, 8 + middle, name, more=size))
        turn = f'transform="translate({left + middle:.1f} {side + 13}) rotate(-90)"'
        parts.append(_text(0, 0, name, more=f"{size} {turn}"))
    for edge in (np.flatnonzero(np.diff(heatmap.sessions)) + 1) * cell:
        cross = f"M{left + edge:.1f} 8v{side}M{left} {8 + edge:.1f}h{side}"
        parts.append(f'<path d="{cross}" stroke="#181b26" stroke-opacity=".7"/>')
    bar = np.linspace(1, -1, 128)[:, None]
    parts.append(_coloured(bar, f'x="848" y="8" width="14" height="{side}"'))
    for cosine in (1, 0.5, 0, -0.5, -1):
        parts.append(_text(868, 8 + side * (1 - cosine) / 2, f"{cosine:g}", "start"))
    return _svg(900, side + 160, "Cosines between class prototypes", parts)
