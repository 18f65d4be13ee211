"""A project as one HTML file that loads nothing else, and holds no picture or path."""

from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from handful.core.actions.creating import export_target
from handful.core.common.files import written_whole
from handful.core.common.snapshots import Accuracy, Heatmap, Snapshot
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs.svg_charts import accuracy_chart, heatmap_chart
from handful.core.review.results import Results, Status

if TYPE_CHECKING:
    from handful.core.project import Project

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --text: #181b26; --muted: #626a7f; --line: #dcdfe8; }
@media (prefers-color-scheme: dark) {
  :root { --text: #e9ebf2; --muted: #98a0b4; --line: #303545; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--text); max-width: 900px;
  margin: 40px auto; padding: 0 20px; }
h1, h2 { margin-bottom: 0; } h2 { margin-top: 40px; } p { margin-top: 4px; color: var(--muted); }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 10px; text-align: right; border-bottom: 1px solid var(--line); }
th { color: var(--muted); font-weight: 500; }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere; }
svg { font-size: 12px; break-inside: avoid; } text { fill: var(--muted); }
image { image-rendering: pixelated; } .grid { stroke: var(--line); }
</style>"""


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(_tag("th", title) for title in header)]
    lines += ["".join(_tag("td", cell) for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _share(value: float | None) -> str:
    return "–" if value is None else f"{value:.1%}"


def _figure(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "–"
    interval = f"({accuracy.low * 100:.0f}–{accuracy.high * 100:.0f}) of {accuracy.images:,}"
    return f"{accuracy.value:.1%}{'*' if accuracy.estimated else ''} {interval}"


def _accuracy_section(snapshot: Snapshot) -> list[str]:
    rows = (
        (s.number, s.classes_seen, *map(_figure, (s.all, s.base, s.new)), _share(s.harmonic))
        for s in snapshot.sessions
    )
    return [
        _tag("h2", "Accuracy per session"),
        _tag(
            "p",
            "Each figure has its 95% interval and its number of held-out images. "
            "One marked * includes leave-one-out estimates from taught examples.",
        ),
        accuracy_chart(snapshot.sessions),
        _table(("Session", "Classes", "All", "Base", "New", "Harmonic mean"), rows),
    ]


def _heatmap_section(heatmap: Heatmap) -> list[str]:
    pairs = (
        (f"{heatmap.names[row]} and {heatmap.names[column]}", f"{cosine:.2f}")
        for row, column, cosine in heatmap.confusable[:10]
    )
    return [
        _tag("h2", "How alike the classes are"),
        _tag("p", "Cosines between prototypes, as they are scored. Lines divide the sessions."),
        heatmap_chart(heatmap),
        _table(("Most confusable", "Cosine"), pairs),
    ]


def _review_section(results: Results) -> list[str]:
    titles = {
        Status.DECIDED: "Decided by you",
        Status.PREDICTED: "Labelled by the model",
        Status.UNKNOWN: "Unknown",
        Status.UNREADABLE: "Unreadable",
        Status.WAITING: "Not classified yet",
    }
    rows = [(title, f"{n:,}") for status, title in titles.items() if (n := results.count(status))]
    return [_tag("h2", "Images under review"), _table(("Status", "Images"), rows)]


def _class_section(snapshot: Snapshot, results: Results) -> list[str]:
    counts = results.class_counts()
    header = ("Class", "Session", "Examples", "Accuracy", "In the review")[: 5 if counts else 4]
    rows = (
        (one.name, one.session, one.examples, _figure(one.accuracy), counts.get(one.name, 0))
        for one in snapshot.classes
    )
    return [_tag("h2", "Classes"), _table(header, (row[: len(header)] for row in rows))]


def save_report(project: "Project", path: Path | str, job: Job = UNWATCHED) -> None:
    path = export_target(path, ".html")
    results, snapshot = project.review.results(job), project.snapshot()
    if not snapshot.classes:
        raise HandfulError("There is nothing to report yet. Teach a class first.")
    about = f"Handful report, {date.today()}. Backbone: {snapshot.backbone_title}."
    parts = [
        _HEAD,
        _tag("title", snapshot.path.stem),
        _tag("h1", snapshot.path.stem),
        _tag("p", f"{about} Method: {snapshot.method}. {snapshot.credit}"),
        *_accuracy_section(snapshot),
        *_heatmap_section(project.heatmap(job=job)),
        *(_review_section(results) if len(results) else []),
        *_class_section(snapshot, results),
        "</html>",
    ]
    with written_whole(path) as scratch:
        scratch.write_text("\n".join(parts), encoding="utf-8", errors="replace")
