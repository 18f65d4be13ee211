"""Run by test_interruptions.py, in a process with no threads so that it can fork quickly."""

import os
import pickle
import random
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import main  # noqa: F401  (registers the `handful` package)
from handful.core.errors import HandfulError
from handful.core.project import Project

NOBODY = 65534


def contents(path):
    with Project.open(path) as project:
        with project.store.reading() as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        snapshot = project.snapshot()
        examples = [project.examples(one.name) for one in snapshot.classes]
        return snapshot.classes, snapshot.sessions, examples, project.head.means.tobytes()


def forked(work):
    if (child := os.fork()) == 0:
        try:
            work()
        finally:
            os._exit(0)
    return child


def kill(original, lesson):
    """Print how many kills left the project as before, as after, and in mid-transaction."""
    path, base = original.with_name("victim.handful"), original.with_name("base.handful")
    actions = [lambda p: p.teach(lesson), lambda p: p.undo(), lambda p: p.export_base(base)]

    def start(action):
        for stale in (base, Path(f"{path}-journal")):
            stale.unlink(missing_ok=True)
        shutil.copy(original, path)
        return forked(lambda: action(Project.open(path)))

    before, ends = contents(original), []
    for action in actions:
        began = time.perf_counter()
        os.waitpid(start(action), 0)
        ends.append((time.perf_counter() - began, contents(path), base.exists() and contents(base)))
    rng, outcomes = random.Random(0), [0, 0, 0]
    for trial in range(100):
        seconds, after, exported = ends[trial % 3]
        child = start(actions[trial % 3])
        # Half of the kills wait for the first write, since a commit is a small part of the time.
        deadline = time.perf_counter() + 5 * seconds
        while trial % 2 and time.perf_counter() < deadline and not Path(f"{path}-journal").exists():
            pass
        time.sleep(rng.uniform(0, seconds / 8 if trial % 2 else seconds * 1.2))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        outcomes[2] += Path(f"{path}-journal").exists()
        now = contents(path)
        assert now in (before, after)
        assert not base.exists() or contents(base) == exported
        outcomes[now != before] += 1
    print(*outcomes)


def refused(original, lesson, hindrance):
    """Print the message that teaching and exporting end in."""
    with Project.open(original) as project:
        project.advise(lesson)  # imports what it needs while it still may
        hindrance()
        for action in (
            lambda: project.teach(lesson),
            lambda: project.export_base(original.with_name("base.handful")),
        ):
            try:
                action()
            except HandfulError as error:
                print(error)


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))


def not_the_owner():
    if os.geteuid() == 0:  # root may write anywhere
        os.seteuid(NOBODY)


if __name__ == "__main__":
    scenario, project_path = sys.argv[1], Path(sys.argv[2])
    prepared = pickle.load(sys.stdin.buffer)
    if scenario == "kill":
        kill(project_path, prepared)
    else:
        refused(project_path, prepared, {"full": full_disk, "read-only": not_the_owner}[scenario])
