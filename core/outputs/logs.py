"""A watched folder's table: a row for each picture that came, which is only ever added to."""

import io
import os
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from handful.core.common.paths import reachable
from handful.core.errors import HandfulError
from handful.core.images.sources import digest
from handful.core.outputs.counts import is_count, row_of
from handful.core.outputs.replacing import LOG_COLUMNS, refuse_foreign_table
from handful.core.outputs.tables import Format
from handful.core.review.results import RESULT_COLUMNS, Results, Status


class Log:
    """Get one from `Outputs.open_log`. It goes on from what the file holds."""

    def __init__(self, path: Path, kind: Format) -> None:
        self._path, self._kind = reachable(path), kind
        self._logged = {row.get("id") for row in kind.rows_in(path)}
        self._unwritten: list[dict[str, Any]] = []

    def add(self, results: Results, copies: dict[str, str] | None = None) -> None:
        """Note the answers as they are now, and write them. `copies` are by the original's path.

        Rows that can't be written are kept for `flush`. A file is not logged again unchanged.
        """
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        columns = self._kind.columns(RESULT_COLUMNS, results.counted)
        for row in results.rows().tolist():
            entry = results.entries[row]
            arrival = digest(ascii((entry.path, entry.stamp, entry.digest)).encode()).hex()
            if arrival not in self._logged and results.status[row] != Status.WAITING:
                self._logged.add(arrival)
                own = {"copy": (copies or {}).get(entry.path), "time": now, "id": arrival}
                self._unwritten.append(row_of(results.at(row), columns) | own)
        self.flush()

    def flush(self) -> None:
        """Write the rows that wait, all or none."""
        if not self._unwritten:
            return
        try:
            columns = self._columns()
            text = io.StringIO(newline="")
            self._kind.add(text, columns, (map(row.get, columns) for row in self._unwritten))
            _append(self._path, text.getvalue().encode(errors="backslashreplace"))
        except OSError as error:
            raise HandfulError(f"Could not write {self._path}: {error.strerror}.") from error
        self._unwritten.clear()

    def _columns(self) -> list[str]:
        """Starts the file if it is new, or was taken away. An ordinary table gains two columns,
        and a table of counts one for each class that it lacks."""
        path, kind = self._path, self._kind
        refuse_foreign_table(path, kind, log=True)
        present = kind.columns_in(path)
        counts = filter(is_count, chain(present, *self._unwritten))
        columns = [*dict.fromkeys([*(present if "time" in present else LOG_COLUMNS), *counts])]
        if columns != present:
            earlier = [[*map(row.get, columns)] for row in kind.rows_in(path) if row.get("path")]
            kind.save(path, columns, earlier)
        return columns


def _append(path: Path, lines: bytes) -> None:
    with path.open("a+b", buffering=0) as stream:
        if length := stream.seek(0, os.SEEK_END):
            stream.seek(-1, os.SEEK_END)
            lines = lines if stream.read(1) == b"\n" else b"\n" + lines
        try:
            while lines:
                lines = lines[stream.write(lines) :]
            os.fsync(stream.fileno())
        except BaseException:
            stream.truncate(length)  # half a row would spoil the next
            raise
