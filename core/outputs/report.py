"""A project as one HTML file that loads nothing else, and holds no picture or path."""

from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from pathlib import Path

from handful.core.common.findings import SERIES, Finding, findings
from handful.core.common.paths import reachable
from handful.core.common.snapshots import Accuracy, ClassInfo, Heatmap, Snapshot
from handful.core.images.sources import plain_causes
from handful.core.outputs.charts import accuracy_chart, heatmap_chart
from handful.core.review.results import Results, Status

MOST_COMPARED = 100  # classes whose names fit beside the heatmap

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
h3 { font-size: 1em; margin: 6px 0; }
h1, h2 { margin-bottom: 0; } h2 { margin-top: 40px; } p { margin-top: 4px; color: var(--muted); }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 10px; text-align: right; border-bottom: 1px solid var(--line); }
th { color: var(--muted); font-weight: 500; }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere; }
td { vertical-align: top; } td:first-child { min-width: 5em; }
svg { width: 100%; height: auto; margin: 8px 0; break-inside: avoid; }
svg text { font-family: system-ui, sans-serif !important; }
svg text[style*="#80879a"] { fill: var(--muted) !important; }
figure { margin: 0 0 0 50%; transform: translateX(-50%); }
@media print { figure { max-width: 100%; } }
</style>"""


def is_report(path: Path) -> bool:
    with plain_causes(), reachable(path).open(errors="replace") as stream:
        return stream.read(len(opening := _HEAD.partition("<style>")[0])) == opening


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(_tag("th", title) for title in header)]
    lines += ["".join(_tag("td", cell) for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _figure(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "–"
    return f"{accuracy.value:.0%} ({accuracy.low * 100:.0f}–{accuracy.high:.0%})"


def _basis(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "–"
    text = f"{accuracy.images:,} picture{'s' * (accuracy.images != 1)}"
    if accuracy.scenes < accuracy.images:
        text += f", {accuracy.scenes:,} distinct"
    return text + "*" * accuracy.estimated


def _in_words(finding: Finding) -> str:
    figures = (f"{share:.0%}" for share in (finding.before, finding.value) if share is not None)
    return ": ".join(filter(None, (finding.sentence, " → ".join(figures))))


def _accuracy_section(snapshot: Snapshot) -> list[str]:
    boxed, sessions = snapshot.look == "objects", snapshot.sessions
    parts = [_tag("h2", "How well it finds objects" if boxed else "How often it is right")]
    if snapshot.no_figure:
        parts.append(_tag("p", snapshot.no_figure))
    if not any(session.all for session in sessions):
        return parts
    series = [*SERIES] if any(session.base and session.new for session in sessions) else ["all"]
    about = (
        "After each session of teaching, on pictures that it had not learned from. The true figure "
        "very likely lies within the range in brackets. Near-copies count as about one picture."
    )
    if boxed:
        about += " The figure is the mean average precision (mAP), at an overlap (IoU) of 0.5."
        about += " A picture counts once for each class in it."
    if any(session.all and session.all.estimated for session in sessions):
        about += (
            " A * marks a test that includes taught examples, hidden from it a scene at a time."
        )
    rows = (
        (s.number, s.classes_seen, *(_figure(getattr(s, kind)) for kind in series), _basis(s.all))
        for s in sessions
    )
    header = ("Session", "Classes", *(SERIES[kind] for kind in series), "Tested on")
    parts += [_tag("h3", _in_words(finding)) for finding in findings(snapshot)]
    return [*parts, _tag("p", about), accuracy_chart(sessions, series), _table(header, rows)]


def _likeness_section(heatmap: Heatmap, classes: int) -> list[str]:
    if len(heatmap.names) < 2:
        return []
    pairs = [
        (f"{heatmap.names[row]} and {heatmap.names[column]}", f"{cosine:.2f}")
        for row, column, cosine in heatmap.confusable[:10]
        if cosine > 0
    ]
    about = "The cosine similarity of each pair: the nearer to 1, the more easily mixed up."
    if heatmap.by_name:
        about += " Classes in italics have no pictures, and are compared by name."
    if len(heatmap.names) < classes:
        about += f" These are the newest of {classes:,} classes, and those most like them."
    return [
        _tag("h2", "How alike the classes are"),
        _tag("p", about),
        heatmap_chart(heatmap),
        _table(("Most alike", "Cosine"), pairs) if pairs else "",
    ]


def _sorting_section(results: Results) -> list[str]:
    titles = {
        Status.DECIDED: "Taught by you",
        Status.ACCEPTED: "Handful's answer, accepted by you",
        Status.PREDICTED: "Handful's answer, not checked",
        Status.UNKNOWN: "Unknown",
        Status.IGNORED: "Ignored",
        Status.UNREADABLE: "Unreadable",
        Status.WAITING: "Not classified yet",
    }
    rows = [(title, f"{n:,}") for status, title in titles.items() if (n := results.count(status))]
    return [_tag("h2", "Sorted pictures"), _table(("Status", "Pictures"), rows)] if rows else []


def _class_section(classes: Sequence[ClassInfo], results: Results) -> list[str]:
    counts = results.class_counts()
    right, found = (
        ("Average precision", "Counted") if results.finds_objects else ("Right", "Sorted")
    )
    columns = {
        "Class": [one.name for one in classes],
        "Code": [one.code for one in classes],
        "Session": [str(one.session) for one in classes],
        "Examples": [f"{one.examples:,}" if one.examples else "name only" for one in classes],
        right: [_figure(one.accuracy) for one in classes],
        "Tested on": [_basis(one.accuracy) for one in classes],
        found: [f"{counts.get(one.name, 0):,}" if counts else "" for one in classes],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    unscored: dict[str, list[str]] = {}
    for one in classes:
        if one.no_figure:
            unscored.setdefault(one.no_figure, []).append(one.name)
    return [
        _tag("h2", "Classes"),
        _table([*columns], zip(*columns.values(), strict=True)),
        *(_tag("p", f"No figure for {', '.join(names)}. {why}") for why, names in unscored.items()),
    ]


def report_of(snapshot: Snapshot, heatmap: Heatmap, results: Results) -> str:
    about = f"Handful report, {date.today()}. Network: {snapshot.backbone_title}."
    parts = [
        _HEAD,
        _tag("title", snapshot.path.stem),
        _tag("h1", snapshot.path.stem),
        _tag("p", f"{about} {snapshot.credit}"),
        *_accuracy_section(snapshot),
        *_class_section(snapshot.classes, results),
        *_likeness_section(heatmap, len(snapshot.classes)),
        *_sorting_section(results),
        "</html>",
    ]
    return "\n".join(parts)
