"""What the endpoint adds to a picture's time, and how it holds 32 clients at once.

python -m benchmarks.serving PROJECT FOLDER_OF_PHOTOS

It starts `serve` on a free port of this computer, and asks only that.
"""

import argparse
import http.client
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

import main as checkout
from handful.core.images.finding import find_images
from handful.core.images.sources import Source
from handful.core.project import Project

CLIENTS = 32
WARM_UP = 5


class Client(http.client.HTTPConnection):
    def __init__(self, address: str) -> None:
        super().__init__(urlsplit(address).netloc, timeout=120)
        self._path = f"{urlsplit(address).path}/classify"

    def nearest(self, picture: bytes) -> str | None:
        """None for any failure."""
        try:
            self.request("POST", self._path, picture)
            return json.loads(self.getresponse().read()).get("best")
        except (OSError, ValueError, http.client.HTTPException):
            self.close()
            return None


@contextmanager
def serving(project: Path) -> Iterator[str]:
    command = [sys.executable, checkout.__file__, "serve", str(project), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip() or sys.exit("The endpoint did not start.")
        finally:
            server.terminate()


def timed(ask: Callable[[bytes], str | None], picture: bytes) -> tuple[float, str | None]:
    start = time.perf_counter()
    answer = ask(picture)
    return 1000 * (time.perf_counter() - start), answer


def one_by_one(project: Project, address: str, pictures: Sequence[bytes]) -> list[str | None]:
    """Each picture goes all three ways in turn, so that a busy moment slows them alike."""

    def directly(picture: bytes) -> str | None:
        return project.classify(Source("photo", picture), cache=False)[0].best

    def connecting(picture: bytes) -> str | None:
        with closing(Client(address)) as client:
            return client.nearest(picture)

    with closing(Client(address)) as kept:
        ways = {"in Python": directly, "kept connection": kept.nearest, "new one": connecting}
        rounds = []
        for picture in [*pictures[:WARM_UP], *pictures]:
            rounds.append([])
            for way in ways.values():
                time.sleep(0.05)  # until the other process's threads have stopped spinning
                rounds[-1].append(timed(way, picture))
    rounds = rounds[-len(pictures) :]
    for place, title in enumerate(ways):
        spent = statistics.median(each[place][0] for each in rounds)
        added = statistics.median(each[place][0] - each[0][0] for each in rounds)
        differing = sum(each[place][1] != each[0][1] for each in rounds)
        print(f"{title:16} {spent:7.1f} ms, {added:+.1f} ms, {differing} other answers")
    return [each[0][1] for each in rounds]


def at_once(
    address: str, pictures: Sequence[bytes], right: Sequence[str | None], each: int
) -> None:
    def client_of(number: int) -> list[tuple[float, bool, bool]]:
        mine = islice(cycle(zip(pictures, right, strict=True)), number * each, (number + 1) * each)
        with closing(Client(address)) as client:
            answers = [(*timed(client.nearest, picture), best) for picture, best in mine]
        return [(spent, got is None, got not in (None, best)) for spent, got, best in answers]

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes = [one for some in pool.map(client_of, range(CLIENTS)) for one in some]
    times, errors, others = zip(*outcomes, strict=True)
    print(
        f"{CLIENTS} clients, {len(times)} requests: {sum(errors)} errors, {sum(others)} other "
        f"answers, {len(times) / (time.perf_counter() - start):.1f} pictures a second, "
        f"longest wait {max(times) / 1000:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pictures", type=int, default=100)
    parser.add_argument("--each", type=int, default=10, help="requests from each client")
    options = parser.parse_args()
    sources = find_images([options.folder])
    spread = sources[:: max(1, len(sources) // options.pictures)][: options.pictures]
    pictures = [source.read() for source in spread]
    with Project.open(options.project) as project, serving(options.project) as address:
        print(f"{project.snapshot().backbone_title}, medians of {len(pictures)} pictures")
        at_once(address, pictures, one_by_one(project, address, pictures), options.each)


if __name__ == "__main__":
    main()
