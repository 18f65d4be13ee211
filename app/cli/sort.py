"""`sort`."""

import argparse
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handful.app.cli.classify import counts_text
from handful.app.cli.console import (
    Commands,
    clear_progress,
    opened,
    percent,
    plain,
    print_table,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.app.cli.filters import add_filter_options, filter_from, say_missing
from handful.core.errors import HandfulError
from handful.core.outputs.objects import OBJECT_FORMATS
from handful.core.outputs.tables import FORMATS
from handful.core.review.filters import Status

if TYPE_CHECKING:
    from handful.core.common.results import Skipped
    from handful.core.project import Project
    from handful.core.review.results import Results

MOST_NAMED = 10


def register(commands: Commands) -> None:
    sort = project_command(commands, "sort", "classify a large folder for review; resumes", _sort)
    paths = sort.add_argument(
        "paths", metavar="PATH", nargs="+", help="folders, zips or images; none: the whole review"
    )
    paths.required = False  # with nargs="*", a path could not follow an option
    sort.add_argument("--watch", action="store_true", help="go on until Ctrl+C; tables are logs")
    sort.add_argument("--boxes", metavar="FILE", type=Path, help="go by MegaDetector's results")
    add = sort.add_argument_group("outputs").add_argument
    add(
        "--into", metavar="FOLDER", type=Path, help="copy into a folder per class; adds what is new"
    )
    add("--keep-subfolders", action="store_true", help="within each class's folder")
    for kind, each in FORMATS.items():
        add(f"--{kind}", metavar="FILE", type=Path, help=f"save a table: {each.title}")
    for kind, boxes in OBJECT_FORMATS.items():
        what = "FILE" if boxes.suffix else "FOLDER"
        add(f"--{kind}", metavar=what, type=Path, help=f"save the objects found: {boxes.title}")
    add("--xmp", action="store_true", help="write the class into sidecars beside the originals")
    add("--megadetector", metavar="FILE", type=Path, help="save MegaDetector's JSON, for Timelapse")
    add("--camtrap", metavar="FOLDER", type=Path, help="save a Camtrap DP package; needs --sites")
    add("--sites", metavar="FILE", type=Path, help="a table of site, latitude and longitude")
    add_filter_options(sort)


def _sort(options: argparse.Namespace) -> int:
    options.paths = options.paths or []
    if options.keep_subfolders and not options.into:
        raise HandfulError("--keep-subfolders is about copies. Add --into FOLDER.")
    for kind in FORMATS:
        if str(getattr(options, kind)) == "-":
            raise HandfulError(f"--{kind} takes a file. `handful review --format {kind}` prints.")
    for kind in OBJECT_FORMATS:
        if str(path := getattr(options, kind)) == "-":
            raise HandfulError(f"--{kind} takes a path. `handful review --format jsonl` prints.")
        if path and options.watch:
            raise HandfulError(f"--{kind} is written once. With --watch, --jsonl logs every box.")
    if bool(options.camtrap) != bool(options.sites):
        raise HandfulError("Camtrap DP needs coordinates: give both --camtrap and --sites.")
    if options.watch and (options.boxes or options.megadetector or options.camtrap):
        raise HandfulError("--boxes, --megadetector and --camtrap don't go with --watch.")
    with opened(options) as project:
        run = _Run(options, project)
        return run.watch() if options.watch else run.once()


class _Run:
    def __init__(self, options: argparse.Namespace, project: "Project") -> None:
        self._options, self._project, self._job = options, project, terminal_job()
        self._filter = filter_from(options, project)
        self._tables = [
            project.outputs.table_target(path, kind, log=options.watch)
            for kind in FORMATS
            if (path := getattr(options, kind))
        ]
        self._objects = [
            project.outputs.objects_target(path, kind)
            for kind in OBJECT_FORMATS
            if (path := getattr(options, kind))
        ]
        if options.camtrap:
            project.survey.camtrap_target(options.camtrap)
        if options.megadetector:
            project.survey.megadetector_target(options.megadetector)
        self._told: set[Skipped] = set()
        self._copies: dict[str, str] = {}  # the latest, by the original's path

    def once(self) -> int:
        options, project = self._options, self._project
        if options.boxes:
            if options.paths:
                project.review.add(options.paths, self._job)
            say(f"Images with its boxes: {project.survey.take_boxes(options.boxes, self._job):,}.")
        if options.paths and options.into:
            results = project.outputs.sort_for(options.into, options.paths, self._job)
        else:
            results = project.review.sort(options.paths or None, self._job)
        if not options.paths:
            say_missing(results)
        chosen = results.where(self._filter)
        if not results.paths:
            raise HandfulError("The review is empty. Give a folder to sort.")
        if not len(chosen):
            say("No image fits the filter." if len(results) else "No image is left to sort.")
        try:
            status = self._write_files(chosen, chosen)
        finally:
            self._save_tables(_paths(results) if options.paths else None)
        for path, kind in self._objects:
            saved = project.outputs.save_objects(path, chosen, self._job, kind=kind)
            say(f"Saved {saved.objects:,} objects of {saved.pictures:,} images in {path}.")
            status |= report_skipped(self._untold(saved.skipped))
        if options.camtrap and (
            left := project.survey.save_camtrap(options.camtrap, options.sites, chosen, self._job)
        ):
            say(f"Left out of the package, as they have no capture time: {left:,}.")
        if options.megadetector:  # last, as a faulty table of sites calls for another try
            project.survey.save_megadetector(options.megadetector, chosen, self._job)
        _print_counts(chosen)
        return status

    def watch(self) -> int:
        """A failure to write, as to a full disk, is said once and made up for later."""
        from handful.core.outputs.watching import CAUGHT_UP, WILL_RETRY

        options, project = self._options, self._project
        logs = [project.outputs.open_log(path, kind=kind) for path, kind in self._tables]
        troubles: list[str] = []
        arrivals = project.outputs.watch(
            options.paths, self._job, into=options.into, behind=lambda: bool(troubles)
        )
        project.load_backbone(self._job)
        say("Watching for new files. Ctrl+C stops.")
        seen: set[str] = set()
        owed: set[str] = set()  # a copy is made once: whatever takes it away may keep it
        status, tagged_at = 0, 0

        def write_files() -> None:
            nonlocal status, tagged_at
            results = project.review.results(self._job).where(self._filter)
            to_tag = owed if results.revision == tagged_at else seen
            status |= self._write_files(results.only(owed), results.only(to_tag))
            tagged_at = results.revision
            owed.clear()

        with suppress(KeyboardInterrupt):
            for arrived in arrivals:
                seen |= _paths(arrived)
                owed |= _paths(arrived)
                chosen, said = arrived.where(self._filter), [*troubles]
                self._copies.clear()
                try:
                    troubles = _failures([write_files])
                finally:
                    troubles += _failures(partial(log.add, chosen, self._copies) for log in logs)
                if len(troubles) > len(said):
                    say(" ".join([*troubles, WILL_RETRY]))
                if said and not troubles:
                    say(CAUGHT_UP)
                _print_answers(chosen)
        last = [*(log.flush for log in logs), *([write_files] if troubles or owed else [])]
        if troubles := _failures(last):
            raise HandfulError(" ".join(troubles))
        return status

    def _write_files(self, to_copy: "Results", to_tag: "Results") -> int:
        from handful.core.common.results import Skipped

        options, outputs = self._options, self._project.outputs
        skipped = [Skipped(one.path, one.error) for one in to_copy if one.error]
        if options.into:
            keep = options.keep_subfolders
            copies = outputs.copy_into(options.into, to_copy, self._job, subfolders=keep)
            skipped += copies.skipped
            self._copies.update(copies.places)
            moved = f" Moved to their present class: {copies.moved:,}." if copies.moved else ""
            if moved or not options.watch:
                say(f"Copied: {copies.copied:,}. Already there: {copies.already_there:,}.{moved}")
            _say_left(self._untold(copies.left))
        if options.xmp:
            sidecars = outputs.write_sidecars(to_tag, self._job)
            skipped += sidecars.skipped
            if not options.watch:
                say(f"Sidecars written: {sidecars.written:,}. Up to date: {sidecars.unchanged:,}.")
        return report_skipped(self._untold(skipped))

    def _save_tables(self, paths: set[str] | None) -> None:
        """From fresh results, which know where the copies went."""
        if self._tables:
            results = self._project.review.results(self._job).where(self._filter)
            chosen = results if paths is None else results.only(paths)
            for path, kind in self._tables:
                self._project.outputs.save_table(path, chosen, self._job, kind=kind)

    def _untold(self, files: Iterable["Skipped"]) -> list["Skipped"]:
        untold = [one for one in dict.fromkeys(files) if one not in self._told]
        self._told.update(untold)
        return untold


def _failures(writes: Iterable[Callable[[], object]]) -> list[str]:
    """Make each write, whatever becomes of the others."""
    failures = []
    for write in writes:
        try:
            write()
        except HandfulError as error:
            failures.append(str(error))
    return failures


def _paths(results: "Results") -> set[str]:
    return {results.paths[row] for row in results.rows().tolist()}


def _say_left(left: Iterable["Skipped"]) -> None:
    alike: dict[tuple[Path, str], list[str]] = {}
    for one in left:
        alike.setdefault((Path(one.path).parent, one.reason), []).append(Path(one.path).name)
    for (folder, reason), names in alike.items():
        more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
        say(f"Left as it is in {folder}: {', '.join(names[:MOST_NAMED])}{more}. {reason}")


def _print_counts(results: "Results") -> None:
    counts, unknown = results.class_counts().items(), results.count(Status.UNKNOWN)
    if results.finds_objects:
        rows = [(name, count, len(results.rows(name=name))) for name, count in counts]
        empty = (results.empty & results.included).sum()
        others = [("(nothing)", None, int(empty)), ("(unknown)", None, unknown)]
        print_table(("class", "objects", "images"), [*rows, *others])
    else:
        aside = [("(empty)", empty)] if (empty := results.count(Status.EMPTY)) else []
        print_table(("class", "images"), [*counts, ("(unknown)", unknown), *aside])


def _print_answers(results: "Results") -> None:
    clear_progress()
    for one in results:
        if not one.error:
            unnamed = "(empty)" if one.status == "empty" else "(unknown)"
            answer = (one.label or unnamed) if one.found is None else counts_text(one)
            cells = one.path, answer, percent(one.confidence)
            print("\t".join(map(plain, cells)), flush=True)
