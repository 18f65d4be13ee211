"""Earlier runs: a report read back from its JSON, and those that the window keeps."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from handful.core.common.files import written_whole
from handful.core.common.places import data_dir
from handful.core.common.results import Skipped
from handful.core.errors import HandfulError
from handful.core.research.benchmark.published import published_for
from handful.core.research.benchmark.report import (
    Curve,
    Figure,
    Report,
    SessionFigures,
    StageHeatmap,
    as_json,
)

REPORT_FILE = "benchmark.json"
_STAMP = "%Y%m%d-%H%M%S-%f"


def read_report(path: Path) -> Report:
    """Without heatmaps. `path` is the JSON of a run, or the folder that `--out` filled."""
    file = path / REPORT_FILE if path.is_dir() else path
    try:
        record = json.loads(file.read_bytes())
        report = Report(
            dataset=str(record["dataset"]),
            backbone=str(record["backbone"]),
            device=str(record["device"]),
            protocol=dict(record["protocol"]),
            summary=str(record["summary"]),
            curves=tuple(map(_curve, record["curves"])),
            published=published_for(record["dataset"]) if record["published"] else (),
            skipped=tuple(Skipped(**it) for it in record["skipped"]),
            options=tuple(map(str, record.get("options", ()))),
            draws=tuple(map(str, record.get("draws", ()))),
        )
        (count,) = {len(it.draws) for curve in report.curves for it in curve.figures()}
        (_,) = {len(curve.sessions) for curve in report.curves}
        if len(report.draws) not in (0, count) or not all(it.sessions for it in report.curves):
            raise ValueError("its parts disagree")
    except OSError as error:
        raise HandfulError(f"Could not read {file}: {error.strerror}.") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise HandfulError(
            f"{file} is not a benchmark's report. Give the {REPORT_FILE} that `--out` writes."
        ) from error
    return report


def _curve(record: Mapping[str, Any]) -> Curve:
    sessions = tuple(
        SessionFigures(
            int(session["number"]),
            int(session["classes"]),
            **{key: Figure.of(it["draws"]) for key, it in session.items() if isinstance(it, dict)},
        )
        for session in record["sessions"]
    )
    average, drop = (Figure.of(record[key]["draws"]) for key in ("average", "drop"))
    return Curve(str(record["method"]), dict(record["settings"]), sessions, average, drop)


@dataclass(frozen=True, eq=False)
class KeptRun:
    file: Path
    report: Report

    @property
    def when(self) -> datetime:
        return _time_of(self.file)

    def with_heatmaps(self) -> Report:
        """They are large, so are read only for the run in sight. Damaged ones are done without."""
        stages: list[list[StageHeatmap]] = [[] for _ in self.report.curves]
        try:
            with np.load(self.file.with_suffix(".npz")) as saved:
                classes = tuple(saved["names"].tolist()), tuple(saved["sessions"].tolist())
                for key in saved.files[2:]:
                    place, _, title = key.partition(" ")
                    stages[int(place)].append(StageHeatmap(title, *classes, saved[key]))
        except (OSError, EOFError, LookupError, ValueError, BadZipFile):
            return self.report
        pairs = zip(self.report.curves, stages, strict=True)
        return replace(self.report, curves=tuple(replace(it, stages=(*own,)) for it, own in pairs))

    def forget(self) -> None:
        for suffix in (".json", ".npz"):
            self.file.with_suffix(suffix).unlink(missing_ok=True)


def keep(report: Report) -> KeptRun:
    file = _folder() / f"{datetime.now(UTC):{_STAMP}}.json"
    with suppress(OSError):  # writing will say what is wrong
        file.parent.mkdir(parents=True, exist_ok=True)
    stages = {
        f"{place} {stage.title}": stage
        for place, curve in enumerate(report.curves)
        for stage in curve.stages
    }
    if stages:
        first = next(iter(stages.values()))
        arrays: dict[str, Any] = {"names": first.names, "sessions": first.sessions}
        arrays |= {key: stage.cosines for key, stage in stages.items()}
        with written_whole(file.with_suffix(".npz")) as scratch, scratch.open("wb") as stream:
            np.savez(stream, **arrays)
    with written_whole(file) as scratch:
        scratch.write_text(as_json(report), "utf-8")
    return KeptRun(file, report)


def kept_runs() -> list[KeptRun]:
    """The latest first. A file that is no report is passed over, and left as it is."""
    runs = []
    for file in sorted(_folder().glob("*.json"), reverse=True):
        with suppress(HandfulError, ValueError):
            _time_of(file)
            runs.append(KeptRun(file, read_report(file)))
    return runs


def _time_of(file: Path) -> datetime:
    return datetime.strptime(file.stem, _STAMP).replace(tzinfo=UTC).astimezone()


def _folder() -> Path:
    return data_dir() / "benchmarks"
