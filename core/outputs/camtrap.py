"""A Camtrap DP 1.0 package: deployments, media and observations, and their descriptor."""

import json
import mimetypes
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.common.answers import DIGITS
from handful.core.common.files import written_whole
from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.images.labels.sites import Place
from handful.core.images.sources import plain_causes
from handful.core.jobs import Job
from handful.core.outputs.megadetector import on_file, shortener
from handful.core.outputs.tables import add_csv
from handful.core.review import tallies
from handful.core.review.matching import file_name, moment_at
from handful.core.review.results import Results, Status
from handful.core.review.tallies import Observation, Site

STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
# The standard wants every column, in this order.
COLUMNS = {
    "deployments": """deploymentID locationID locationName latitude longitude coordinateUncertainty
        deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight
        cameraDepth cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType
        habitat deploymentGroups deploymentTags deploymentComments""",
    "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName
        fileMediatype exifData favorite mediaComments""",
    "observations": """observationID deploymentID mediaID eventID eventStart eventEnd
        observationLevel observationType cameraSetupType scientificName count lifeStage sex behavior
        individualID individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY
        bboxWidth bboxHeight classificationMethod classifiedBy classificationTimestamp
        classificationProbability observationTags observationComments""",
}
FILES = (*(f"{name}.csv" for name in COLUMNS), "datapackage.json")
_FORBIDDEN = re.compile(r"^[.~]|\.(?=\.)")  # in a path
_NO_ANIMALS = {"human": "human", "person": "human", "people": "human", "vehicle": "vehicle"}

Record = dict[str, Any]


def save(
    folder: Path,
    title: str,
    results: Results,
    seen: Sequence[Observation],
    sites: Sequence[Site],
    places: Mapping[str, Place],
    job: Job,
) -> int:
    """Returns how many pictures were left out, as they are unreadable or have no capture time.

    `sites` are of the whole review: a camera stood as long, whichever pictures are exported.
    """
    listed = on_file(results)
    if not (rows := [row for row in listed if results.files.timed[row]]):
        raise HandfulError("Camtrap DP needs capture times, and these pictures have none.")
    package = _Package(
        results.among(np.array(rows)), [it for it in seen if it.start], sites, places
    )
    tables = package.deployments(), package.media(folder, job), package.observations()
    with plain_causes():
        folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        *scratches, descriptor = (stack.enter_context(written_whole(folder / it)) for it in FILES)
        for scratch, columns, records in zip(scratches, COLUMNS.values(), tables, strict=True):
            header = columns.split()
            with scratch.open("w", encoding="utf-8", errors="replace", newline="") as stream:
                lines = ([one.get(column) for column in header] for one in records)
                add_csv(stream, header, chain([header], lines))
        descriptor.write_text(json.dumps(package.descriptor(title), indent=2), encoding="ascii")
    return len(listed) - len(rows)


def _type_of(label: str | None) -> str:
    return _NO_ANIMALS.get(name_key(label), "animal") if label else "unknown"


class _Package:
    def __init__(
        self,
        results: Results,
        seen: Sequence[Observation],
        sites: Sequence[Site],
        places: Mapping[str, Place],
    ) -> None:
        own = {one.name for one in tallies.sites(results)}
        self._results, self._seen = results, seen
        self._sites = [one for one in sites if one.name in own]
        if lacking := [one.name for one in self._sites if one.name not in places]:
            more = f", nor for {len(lacking) - 1:,} more" * (len(lacking) > 1)
            raise HandfulError(
                f"The table of sites has no coordinates for '{lacking[0]}'{more}. Add them."
            )
        self._places = {one.name: places[one.name] for one in self._sites}
        self._ids = {name: f"d{number}" for number, name in enumerate(self._places, 1)}
        self._taxa = {one.name: one.code or one.name for one in results.classes}

    def deployments(self) -> Iterator[Record]:
        for name, _, first, last in self._sites:
            yield {
                "deploymentID": self._ids[name],
                "locationName": name,
                "latitude": self._places[name].latitude,
                "longitude": self._places[name].longitude,
                "deploymentStart": self._time(name, first),
                "deploymentEnd": self._time(name, last),
            }

    def media(self, folder: Path, job: Job) -> Iterator[Record]:
        results, rows = self._results, self._results.rows().tolist()
        short = shortener(folder, results, rows)
        for done, row in enumerate(rows):
            job.step("Writing the package", done, len(rows))
            site, time = self._taken(row)
            kind = mimetypes.guess_type(path := results.paths[row])[0] or ""
            yield {
                "mediaID": f"m{results.ids[row]}",
                "deploymentID": self._ids[site],
                "timestamp": time,
                "filePath": _FORBIDDEN.sub(lambda found: f"%{ord(found[0]):X}", short(path)),
                "filePublic": "false",
                "fileName": file_name(path),
                "fileMediatype": kind if kind.startswith(("image/", "video/")) else "image/x-raw",
            }

    def observations(self) -> Iterator[Record]:
        """One for each species of an event, and one for each picture."""
        results, firsts = self._results, self._results.events.firsts
        for number, one in enumerate(self._seen, 1):
            shown = results.status[[*one.rows]]
            by_user = not one.rows or bool((shown == Status.DECIDED).any())
            yield self._named(one.label, one.cover, by_user=by_user) | {
                "observationID": f"o{number}",
                "deploymentID": self._ids[one.site],
                "eventID": f"e{one.event}",
                "eventStart": self._time(one.site, one.start),
                "eventEnd": self._time(one.site, one.end),
                "observationLevel": "event",
                "count": one.animals,
            }
        # The user may have counted none of a species, or nothing at all.
        labels = {row: one.label for one in self._seen for row in one.rows}
        events = {one.event for one in self._seen}
        for row in results.rows().tolist():
            site, time = self._taken(row)
            event = int(results.ids[firsts[row]]) if firsts[row] >= 0 else None
            by_user = results.status[row] == Status.DECIDED
            named = self._named(labels.get(row), row, by_user=by_user)
            blank = {"observationType": "blank", "scientificName": None}
            yield named | {
                "observationID": f"m{results.ids[row]}_1",
                "deploymentID": self._ids[site],
                "mediaID": f"m{results.ids[row]}",
                "eventStart": time,
                "eventEnd": time,
                "observationLevel": "media",
                **({"eventID": f"e{event}"} if event in events else blank),
            }

    def descriptor(self, title: str) -> Record:
        south, west = map(min, zip(*(it[:2] for it in self._places.values()), strict=True))
        north, east = map(max, zip(*(it[:2] for it in self._places.values()), strict=True))
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        days = [it.date() for one in self._sites for it in (one.first, one.last) if it]
        labels = {one.label for one in self._seen} | self._results.class_counts().keys()
        return {
            "profile": f"{STANDARD}/camtrap-dp-profile.json",
            "resources": [
                {
                    "name": name,
                    "path": f"{name}.csv",
                    "profile": "tabular-data-resource",
                    "format": "csv",
                    "mediatype": "text/csv",
                    "encoding": "utf-8",
                    "schema": f"{STANDARD}/{name}-table-schema.json",
                }
                for name in COLUMNS
            ],
            "created": datetime.now().astimezone().isoformat(timespec="seconds"),
            "contributors": [{"title": title, "role": "contributor"}],
            "project": {
                "title": title,
                "samplingDesign": "opportunistic",
                "captureMethod": ["activityDetection"],
                "individualAnimals": False,
                "observationLevel": ["event", "media"],
            },
            "spatial": {"type": "Polygon", "coordinates": [ring]},
            "temporal": {"start": min(days).isoformat(), "end": max(days).isoformat()},
            "taxonomic": [
                {"scientificName": self._taxa[it]}
                for it in sorted(filter(None, labels))
                if _type_of(it) == "animal"
            ],
        }

    def _named(self, label: str | None, row: int, *, by_user: bool) -> Record:
        chance = round(float(self._results.confidence[row]), DIGITS)
        return {
            "observationType": _type_of(label),
            "scientificName": self._taxa[label] if label and _type_of(label) == "animal" else None,
            "classificationMethod": "human" if by_user else "machine",
            "classifiedBy": None if by_user else "Handful",
            "classificationProbability": chance if label and not by_user else None,
        }

    def _taken(self, row: int) -> tuple[str, str]:
        files = self._results.files
        site = files.sites[files.site[row]]
        return site, self._time(site, moment_at(files.seconds[row]))

    def _time(self, site: str, moment: datetime | None) -> str:
        """A camera keeps one offset from UTC all year: by default, this computer's at its start."""
        assert moment is not None
        first = next(one.first for one in self._sites if one.name == site) or moment
        zone = self._places[site].zone or max(first, datetime(1971, 1, 1)).astimezone().tzinfo
        return moment.replace(tzinfo=zone).isoformat(timespec="seconds")
