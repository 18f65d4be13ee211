"""Sorting pictures: a list that resumes, answers that follow the project, and decisions."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, filterfalse
from typing import Any

import numpy as np

from handful.core.backbones.close.spec import CloseSpec
from handful.core.common.arrays import Ints
from handful.core.common.boxes import Box
from handful.core.common.detections import Annotation, Named
from handful.core.common.results import Skipped, TeachReport
from handful.core.common.sightings import Sighting
from handful.core.errors import HandfulError
from handful.core.images.finding import each_image
from handful.core.images.labelling import Images, listed
from handful.core.images.own_copies import copy_test
from handful.core.images.sources import ImageLike, Source
from handful.core.jobs import UNWATCHED, Job
from handful.core.review import checking, discovery, explanation, searching
from handful.core.review.agenda import Wanted
from handful.core.review.arrivals import arrivals_of
from handful.core.review.filters import CONFIDENT, DRAWN, Filter
from handful.core.review.host import Host
from handful.core.review.intake import Intake, Lots
from handful.core.review.results import Result, Results, Status
from handful.core.review.running import Runner, Updates
from handful.core.storage import review_decisions
from handful.core.storage.review_in_memory import InMemory
from handful.core.storage.review_table import Arrival, Placing, ReviewTable

_UNKNOWN = "It is unknown, so there is no answer to confirm. Give it a class by name."
_NO_ACCEPTING = "its answers can't be accepted in bulk. Confirm them, or export them as they are"


def _outdated(results: Results) -> Ints:
    return results.least_certain_first(np.flatnonzero(results.included & results.outdated))


def _as_complete(answer: Result) -> Annotation:
    objects = (Named(one.label, one.box) for one in answer.regions if one.label)
    return Annotation(tuple(objects), complete=True)


class Review:
    """The images that a project is sorting. Reach it as `project.review`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        path = host.store.path
        writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
        self._table = ReviewTable(
            host.store if writable or not path.exists() else InMemory(host.store)
        )
        self._runner = Runner(host, self._table)

    # The list

    def add(
        self, images: Images, job: Job = UNWATCHED, *, batch: str = "", within: Images = ()
    ) -> list[str]:
        """Put images on the list as one batch, and return their paths. Moved ones are followed.

        With a `batch` they join the latest of that name. Files keep their subfolders of `within`.
        """
        return self._intake(job, batch).take([*self._arrivals(images, job, within)])

    def adding(self, images: Images, job: Job = UNWATCHED) -> Lots:
        """`add`, yielding the paths lot by lot, and None when the project is free to use."""
        return self._intake(job).in_lots(self._arrivals(images, job))

    def locate(self, folder: Images, job: Job = UNWATCHED) -> int:
        """Look there for missing images, by their content, and add no others. Returns how many."""
        return self._intake(job).follow([*self._arrivals(folder, job)])

    def remove(self, paths: Iterable[str]) -> None:
        """Take images off the list. Their files stay, and so do decisions about them."""
        self._runner.remove(paths)

    def note_copies(self, copies: Mapping[str, str | None]) -> None:
        """Record where an export put each original, or None if that copy is no more."""
        if copies:
            self._table.note_copies(copies)

    def clear(self) -> None:
        """Empty the list. What was taught or decided stays so."""
        self._table.clear()

    # Answers

    def sort(self, images: "Images | None" = None, job: Job = UNWATCHED) -> Results:
        """Classify `images` and return their results; with none, finish and return the review."""
        paths = None if images is None else self.add(images, job)
        deque(self.run(job, paths, look=images is None), maxlen=0)
        results = self.find_bursts(job)
        return results if paths is None else results.only(paths)

    def results(self, job: Job = UNWATCHED) -> Results:
        """The present answers. A new or changed file waits, and is not read.

        An image is read again only if what was stored of it no longer does for an answer.
        """
        deque(self._runner.look_at_files(job), maxlen=0)
        if self._standing(job).outdated.any():
            deque(self._runner.read(_outdated, None, tuple, job), maxlen=0)
        return self.find_bursts(job)

    def run(
        self,
        job: Job = UNWATCHED,
        paths: Iterable[str] | None = None,
        *,
        first: Wanted = tuple,
        look: bool = True,
    ) -> Updates:
        """Bring the answers up to date, then classify the images that wait (of `paths`, if given).

        Yields results as they change, and None at other moments when the project is free to use.
        Those that `first` gives, at any moment, come ahead of the rest. Without `look`, files are
        taken to be unchanged.
        """
        runner = self._runner
        yield from runner.catch_up(job, first())
        yield runner.ledger().results()
        if look:
            yield from runner.look_at_files(job)
        among = None if paths is None else set(paths)
        for choose in (runner.waiting, _outdated):
            yield from runner.read(choose, among, first, job)

    def look_at_files(self, job: Job = UNWATCHED) -> Updates:
        """As `run` does first. Yields results only if a file has gone, changed or come back."""
        return self._runner.look_at_files(job)

    def link_bursts(self, job: Job = UNWATCHED) -> Updates:
        """`find_bursts`, step by step."""
        return self._runner.link_bursts(job)

    def find_bursts(self, job: Job = UNWATCHED) -> Results:
        """Work out which images are frames of one burst, as `sort` and `results` do."""
        deque(self.link_bursts(job), maxlen=0)
        return self._standing(job)

    def find(
        self,
        *,
        like: "ImageLike | None" = None,
        text: str | None = None,
        limit: int | None = None,
        among: Results | None = None,
        job: Job = UNWATCHED,
    ) -> searching.Found:
        """The images closest to a picture, listed or not, or to a few words."""
        self._refuse_objects("whole pictures can't be compared. Filter by class instead")
        if like is not None and text is None:
            score = searching.like_picture(self._host, self._unpasted(like)[0], job)
        elif like is None and text is not None:
            score = searching.like_words(self._host, text, job)
        else:
            raise HandfulError("Look for either a picture or words.")
        among = self.results(job).where(Filter()) if among is None else among
        return searching.find(self._runner, among, score, limit, job)

    def discover(self, job: Job = UNWATCHED) -> tuple[discovery.Discovery, ...]:
        """Groups of alike images, unknown or barely known. The large and strange come first."""
        self._refuse_objects("whole pictures can't be grouped. Box a new thing, and name it")
        return discovery.discover(self._host, self._runner, self.results(job), job)

    def explain(
        self, image: ImageLike, job: Job = UNWATCHED, *, neighbours: int = 4, regions: bool = True
    ) -> explanation.Explanation:
        """Why any image, listed or not, gets its answer."""
        self._refuse_objects("a picture has no one answer to explain. Look at its boxes instead")
        (image,) = self._unpasted([image])
        return explanation.explain(self._host, image, job, neighbours=neighbours, regions=regions)

    # Decisions that teach

    def decide(
        self, lesson: Mapping[str, Images], job: Job = UNWATCHED, *, boxes: Sequence[Box] = ()
    ) -> TeachReport:
        """As `Project.correct`, for pasted pictures too. `boxes` mark the thing in each."""
        self._refuse_objects("a picture has no one class. Correct its boxes, or confirm them")
        self._host.store.refuse_changes()
        named = {name: self._telling(self._unpasted(images)) for name, images in lesson.items()}
        read = self._host.prepare(named, None, job)
        marked = (
            replace(group, shots=tuple(replace(shot, boxes=tuple(boxes)) for shot in group.shots))
            for group in read.groups
        )
        return self._host.correct(replace(read, groups=tuple(marked)), None, job)

    def annotate(
        self, image: ImageLike, annotation: Annotation, job: Job = UNWATCHED
    ) -> TeachReport:
        """Correct a picture's objects, as `Project.annotate` does, and a pasted picture's too."""
        pictures = [(one, annotation) for one in self._unpasted([image])]
        return self._host.annotate(pictures, job, correcting=True)

    def confirm(self, images: Images, job: Job = UNWATCHED) -> TeachReport:
        """Teach each image as the class that it was given, or its counted boxes as complete.

        Unknown ones are skipped.
        """
        results = self.sort(images, job)
        answers = [*map(results.at, (rows := results.confirmable(results.rows()).tolist()))]
        unknown = [Skipped(results.paths[row], _UNKNOWN) for row in results.rows(Status.UNKNOWN)]
        if not rows:
            advice = " An unknown one needs its class by name." if unknown else ""
            raise HandfulError(
                f"None of these images has an answer that waits to be confirmed.{advice}"
            )
        if results.finds_objects:
            pictures = zip(map(results.source, rows), map(_as_complete, answers), strict=True)
            report = self._host.annotate([*pictures], job, correcting=True)
        else:
            lesson: dict[str, list[str]] = {}
            for one in answers:
                lesson.setdefault(one.label or "", []).append(one.path)
            report = self.decide(lesson, job)
        unread = [Skipped(one.path, one.error) for one in results if one.error]
        return replace(report, skipped=(*report.skipped, *unknown, *unread))

    # Decisions that teach nothing

    def accept(
        self, least: float = CONFIDENT, among: Results | None = None, job: Job = UNWATCHED
    ) -> int:
        """Keep every answer of at least this confidence as it stands `among` the results, whatever
        is taught later. Returns how many that was."""
        self._refuse_objects(_NO_ACCEPTING)
        among = self.results(job) if among is None else among
        rows = among.confident(least).tolist()
        made = {among.digests[row]: among.classes[among.label[row]].id for row in rows}
        self._record("Accept", "answer", len(rows), made)
        return len(rows)

    def outlook(
        self, least: float = CONFIDENT, among: Results | None = None, job: Job = UNWATCHED
    ) -> checking.Outlook:
        """How many answers `accept` would take, and how many of them are likely to be wrong."""
        self._refuse_objects(_NO_ACCEPTING)
        among = self.results(job) if among is None else among
        return checking.outlook_of(among, least, self._host.snapshot())

    def ignore(self, images: "Images | Results", job: Job = UNWATCHED) -> int:
        """Leave images out of the list, of exports and of Discover. Taught ones can't be."""
        results = images if isinstance(images, Results) else self.sort(images, job)
        open_to_it = (
            Status.UNREADABLE,
            Status.UNKNOWN,
            Status.PREDICTED,
            Status.ACCEPTED,
            Status.EMPTY,
        )
        digests = [results.digests[row] for row in results.rows(*open_to_it).tolist()]
        count = sum(digest is not None for digest in digests)
        self._record("Ignore", "picture", count, dict.fromkeys(digests))
        return count

    def reopen(self, images: "Images | Results", job: Job = UNWATCHED) -> int:
        """Hand accepted, ignored or empty images back to the model. Returns how many there were."""
        results = images if isinstance(images, Results) else self.sort(images, job)
        rows = results.rows(Status.ACCEPTED, Status.IGNORED).tolist()
        self._record("Reopen", "picture", len(rows), {}, [results.digests[row] for row in rows])
        empty = results.ids[results.rows(Status.EMPTY)].tolist()
        self.sight(dict.fromkeys(empty, Sighting(None, 1, 1)))
        return len(rows) + len(empty)

    # What a survey says of them

    def set_aside(self, images: "Images | Results", job: Job = UNWATCHED) -> int:
        """Say that undecided frames, and the rest of their bursts, are empty. Returns how many."""
        results = images if isinstance(images, Results) else self.sort(images, job)
        ids = results.ids[results.with_bursts().rows(Status.UNKNOWN, Status.PREDICTED)].tolist()
        self.sight(dict.fromkeys(ids, Sighting(None, 0, 0)))
        return len(ids)

    def sight(self, sightings: Mapping[int, Sighting]) -> None:
        """Say, by their ids, what frames show. They then wait to be read."""
        if sightings:
            judge = self._runner.ledger().judge
            if not (judge.by_bursts and isinstance(self._host.store.spec, CloseSpec)):
                raise HandfulError("That is for a camera trap's project, which looks closely.")
            self._table.sight({id: one.packed() for id, one in sightings.items()})

    def place(self, placings: Mapping[int, Placing]) -> None:
        self._table.place(placings)

    def note(self, notes: Mapping[str, Any]) -> None:
        self._table.note(notes)

    def start_spot_check(
        self,
        among: Results | None = None,
        job: Job = UNWATCHED,
        *,
        count: int = DRAWN,
        seed: int | None = None,
    ) -> checking.SpotCheck:
        """Pick answers at random. Confirm or correct each, and `spot_check` has the figure."""
        self._refuse_objects("it has no spot check. `handful evaluate` scores boxed pictures")
        among = self.results(job) if among is None else among
        self._host.store.latest(review_decisions.write_draw, checking.draw(among, count, seed))
        check = checking.spot_check_of(self._standing(job))
        if check is None:
            raise HandfulError("The list has changed meanwhile. Start the spot check again.")
        return check

    def spot_check(self, job: Job = UNWATCHED) -> checking.SpotCheck | None:
        """The latest, finished or not."""
        return checking.spot_check_of(self.results(job))

    def _refuse_objects(self, so: str) -> None:
        if self._runner.ledger().judge.finds_objects:
            raise HandfulError(f"This project finds objects, so {so}.")

    def _standing(self, job: Job) -> Results:
        deque(self._runner.catch_up(job), maxlen=0)
        return self._runner.ledger().results()

    def _intake(self, job: Job, batch: str = "") -> Intake:
        return Intake(self._runner, self._table, job, batch)

    def _arrivals(self, images: Images, job: Job, within: Images = ()) -> Iterator[Arrival]:
        given = self._unpasted(images)
        sources = filterfalse(copy_test(given), each_image(given, job))
        if (first := next(sources, None)) is None:
            raise HandfulError("No images were found there. Choose a folder that has some.")
        yield from arrivals_of(chain([first], sources), [*given, *listed(within)], job)

    def _unpasted(self, images: Images) -> list[ImageLike]:
        """A pasted picture's name stands for the picture."""
        ledger = self._runner.ledger()

        def unpasted(image: ImageLike) -> ImageLike:
            row = ledger.rows.get(image) if isinstance(image, str) else None
            content = None if row is None else ledger.pasted.get(ledger.entries[row].id)
            return image if content is None else Source(str(image), content)

        return [unpasted(image) for image in listed(images)]

    def _telling(self, images: Sequence[ImageLike]) -> list[ImageLike]:
        """A trap's frames with their sightings, less those of a burst that the animal has left."""
        ledger = self._runner.ledger()
        paths = (os.path.abspath(it) if isinstance(it, str | os.PathLike) else "" for it in images)  # noqa: PTH100
        rows = [ledger.rows.get(path) for path in paths]
        if not (
            trapped := {row for row in rows if row is not None and ledger.entries[row].sighting}
        ):
            return [*images]
        results = ledger.results()
        boxed = ~np.isnan(results.files.sightings["box"][:, 0])
        shown = {results.burst[row] for row in trapped if boxed[row]}
        return [
            ledger.source(row) if row is not None and row in trapped else image
            for image, row in zip(images, rows, strict=True)
            if row not in trapped or boxed[row] or results.burst[row] not in shown
        ]

    def _record(
        self,
        verb: str,
        noun: str,
        count: int,
        made: Mapping[bytes | None, int | None],
        withdrawn: Iterable[bytes | None] = (),
    ) -> None:
        if count:
            self._host.store.latest(
                review_decisions.decide,
                f"{verb} {count:,} {noun}{'s' * (count > 1)}",
                {digest: class_id for digest, class_id in made.items() if digest},
                [digest for digest in withdrawn if digest],
            )
