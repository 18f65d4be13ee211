"""Copying reviewed images into a folder per class, and bringing an earlier export up to date."""

import functools
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from handful.core.common.names import name_key
from handful.core.common.results import Skipped
from handful.core.images.file_names import class_folders, file_name, safe_name
from handful.core.images.own_copies import Copy, digest_of, unnumbered
from handful.core.images.sources import UnreadableImage, digest, file_at
from handful.core.jobs import UNWATCHED, Job
from handful.core.outputs.destination import Destination
from handful.core.review.results import Results, Status

NOTHING_FOLDER = "_nothing"  # for pictures of no object

_TOUCHED = "Its class has changed, but the file has been worked on since it was copied."
_TWICE = "Its class has changed, and that folder holds the picture already."
_LISTED = "Its class has changed, but this file is itself among the pictures to sort."
_DRAGGED = "It was moved here by hand. Correct its class, so that Handful learns from it."
_IGNORED = "It has been ignored since it was copied."
_ORPHANED = "Its class was renamed or deleted, and its original is missing or not listed."
_NOT_OURS = "The same picture now has another class. Handful has no record of making this file."


@dataclass
class CopyReport:
    folder: Path
    copied: int = 0
    already_there: int = 0
    moved: int = 0  # Handful's own copies, which followed a correction or a rename
    skipped: tuple[Skipped, ...] = ()
    left: tuple[Skipped, ...] = ()  # under a class that no longer holds, and why they stay there
    places: dict[str, str] = field(default_factory=dict, repr=False)  # by the original's path

    @property
    def misplaced(self) -> tuple[Path, ...]:
        return tuple(Path(one.path) for one in self.left)


def copy_into_folders(
    results: Results, folder: Path, job: Job = UNWATCHED, *, subfolders: bool = False
) -> CopyReport:
    """Copy each image to `folder/<label>/`. Run again, it copies only what is missing.

    Its own copies there follow their labels, also those of images that `results` leaves out.
    """
    sorting = _Sorting(results, folder.expanduser().absolute(), subfolders, job)
    try:
        sorting.look_around()
        sorting.follow_labels()
        return sorting.add_the_rest(folder)
    finally:
        sorting.destination.drop_emptied_folders()


def _class_of(place: str) -> str:
    return place.partition("/")[0]


class _Sorting:
    def __init__(self, results: Results, folder: Path, subfolders: bool, job: Job) -> None:
        self.destination = Destination(folder)
        self._results, self._folder, self._job = results, folder, job
        classes = {row.id: (row.name, row.code) for row in results.classes}
        classes |= (
            {-1: (NOTHING_FOLDER, "")} if results.finds_objects or results.empty.any() else {}
        )
        self._class_folders, ids = class_folders(classes.values()), [*classes, 0]
        self._class_ids = dict(zip(self._class_folders, ids, strict=True))
        self._left: dict[str, str] = {}
        self._moved = 0
        self._own: dict[str, list[Copy]] = {}  # in their class's folder, by digest
        # Of the rows that have an answer:
        self._digests: dict[int, str] = {}
        self._wanted: dict[int, str] = {}
        self._ignored: set[str] = set()
        self._unanswered: set[str] = set()  # as when the original has gone
        for row, key in enumerate(results.digests):
            status, label = results.status[row], results.label[row]
            if results.empty[row] and status != Status.IGNORED:
                label = len(results.classes)
            if key and status == Status.IGNORED and not results.included[row]:
                self._ignored.add(key.hex())
            elif key and (label >= 0 or status in (Status.UNKNOWN, Status.IGNORED)):
                below = results.subfolder(row).parts if subfolders else ()
                parts = *map(safe_name, below), file_name(Path(results.paths[row]))
                self._digests[row] = key.hex()
                self._wanted[row] = "/".join((self._class_folders[label], *parts))
            elif key:
                self._unanswered.add(key.hex())
        self._homes = {key: _class_of(self._wanted[row]) for row, key in self._digests.items()}
        self._originals = self._listed_inside()

    def look_around(self) -> None:
        """Find copies that were dragged elsewhere, and look-alikes that have no record."""
        record, listed = self.destination.record, set(self._originals.values())
        homes_of: dict[str, set[str]] = {}
        for wanted in self._wanted.values():
            name = unnumbered(wanted.rpartition("/")[2])
            homes_of.setdefault(name, set()).add(_class_of(wanted))
        for file in self._files():
            self._job.step("Looking through the folder")
            place = self.destination.place_of(file)
            if place in listed or record.at(file) or self.destination.sweep(file):
                continue
            if (copy := record.recognise(file)) is not None:
                self.destination.follow(copy, file)
            elif homes_of.get(unnumbered(file.name), set()) - {_class_of(place)}:
                home = self._homes.get(digest_of(file) or "")
                if home is not None and name_key(home) != name_key(_class_of(place)):
                    self._left[place] = _NOT_OURS

    def follow_labels(self) -> None:
        copies, listed = [*self.destination.record.copies.values()], set(self._originals.values())
        renamed = {class_id: name for name, class_id in self._class_ids.items()}
        for done, copy in enumerate(copies):
            self._job.step("Checking earlier copies", done, len(copies))
            file = self._folder / copy.place
            if not file.is_file() or self.destination.record.recognise(file) is None:
                continue
            lies_in, home = _class_of(copy.place), self._homes.get(copy.digest)
            if home is None and copy.digest in self._unanswered:
                home = renamed.get(copy.class_id)
            if home is None:
                if copy.digest in self._ignored:
                    self._left[copy.place] = _IGNORED
                elif lies_in not in self._class_ids:
                    self._left[copy.place] = _ORPHANED
            elif home == _class_of(copy.wanted):
                self._own.setdefault(copy.digest, []).append(copy)
                if lies_in != home:
                    self._left[copy.place] = _DRAGGED
            elif copy.place in listed:
                self._left[copy.place] = _LISTED
            elif home != lies_in and not self.destination.is_untouched(copy):
                self._left[copy.place] = _TOUCHED
            elif moved := self._move(copy, f"{home}/{copy.wanted.partition('/')[2]}"):
                self._own.setdefault(copy.digest, []).append(moved)
            else:
                self._left[copy.place] = _TWICE

    def add_the_rest(self, folder: Path) -> CopyReport:
        results, report, skipped = self._results, CopyReport(folder), []
        claimed = {(key, self._wanted[row]) for row, key in self._digests.items()}
        rows = results.rows().tolist()
        for done, row in enumerate(rows):
            self._job.step("Copying images", done, len(rows))
            try:
                path, written = self._place(row, claimed)
            except UnreadableImage as error:
                skipped.append(Skipped(results.paths[row], str(error)))
            else:
                report.copied += written
                report.places[results.paths[row]] = str(path)
        report.already_there = len(rows) - len(skipped) - report.copied
        for row in self._wanted.keys() - set(rows):
            if (copy := self._copy_of(row)) is not None:
                report.places[results.paths[row]] = str(self._folder / copy.place)
        report.moved, report.skipped = self._moved, tuple(skipped)
        report.left = tuple(
            Skipped(str(self._folder / place), reason, failed=False)
            for place, reason in sorted(self._left.items())
        )
        return report

    def _place(self, row: int, claimed: set[tuple[str, str]]) -> tuple[Path, bool]:
        if row not in self._wanted:
            raise UnreadableImage(self._results.errors[row] or "It has not been classified yet.")
        key, wanted = self._digests[row], self._wanted[row]
        if _class_of(self._originals.get(row, "")) == _class_of(wanted):
            return self._folder / self._originals[row], False
        if (copy := self._copy_of(row)) is not None:
            return self._folder / copy.place, False
        # A copy that no image claims: its original was renamed, or subfolders are now kept or not.
        for place, spare in enumerate(own := self._own.get(key, [])):
            free = (key, spare.wanted) not in claimed and spare.place not in self._left
            if free and self.destination.is_untouched(spare):
                own[place] = self._move(spare, wanted) or spare
                return self._folder / own[place].place, False
        source = self._results.source(row)
        if digest(content := source.read()).hex() != key:
            raise UnreadableImage("It has changed since it was classified. Add it again.")
        class_id = self._class_ids[_class_of(wanted)]
        return self.destination.add(wanted, class_id, content, source)

    def _copy_of(self, row: int) -> Copy | None:
        own = self._own.get(self._digests[row], ())
        return next((copy for copy in own if copy.wanted == self._wanted[row]), None)

    def _move(self, copy: Copy, wanted: str) -> Copy | None:
        copy = copy._replace(class_id=self._class_ids[_class_of(wanted)])
        if _class_of(copy.place) == _class_of(wanted) != _class_of(copy.wanted):
            return self.destination.follow(copy._replace(wanted=wanted), self._folder / copy.place)
        moved = self.destination.move(copy, wanted)
        self._moved += moved is not None
        return moved

    def _listed_inside(self) -> dict[int, str]:
        """The places of the review's own files, where it is sorted into the folder they lie in."""
        folder = self._folder.resolve()

        @functools.cache
        def place_of(parent: str) -> PurePosixPath | None:
            real = file_at(parent).resolve()
            return PurePosixPath(real.relative_to(folder)) if real.is_relative_to(folder) else None

        halves = map(os.path.split, self._results.paths)
        return {
            row: str(place / file_at(name))
            for row, (parent, name) in enumerate(halves)
            if parent and (place := place_of(parent)) is not None
        }

    def _files(self) -> Iterator[Path]:
        """In depth only where Handful has been: the folder may be all the user's pictures."""
        with suppress(OSError):
            for inner in sorted(self._folder.iterdir()):
                ours = inner.name in self.destination.record.made
                yield from filter(os.path.isfile, inner.glob("**/*" if ours else "*"))
