"""`train`: a backbone from scratch, by either paper's recipe or Handful's own."""

import argparse
import os
import time
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

from handful.app.cli.console import Commands, report_skipped, say, terminal_job
from handful.core.common.time_left import TimeLeft
from handful.core.errors import HandfulError
from handful.core.jobs import Job, Progress
from handful.core.research.training.divergence import divergence
from handful.core.research.training.recipes import ORIGINS, SCHEDULES, SYSTEMS, Recipe
from handful.core.research.training.runs import Run

LOOKING_SECONDS = 5


def register(commands: Commands) -> None:
    about = "train a backbone from scratch, and make a base model of it"
    settings = "".join(f"\n  {it.name:14}{it.metadata['about']}" for it in fields(Recipe))
    recipes = "".join(f"\n  {name}\n    {it.source}" for name, it in ORIGINS.items())
    parser = commands.add_parser(
        "train",
        help=about,
        description=about,
        epilog=f"recipes:{recipes}\n\nsettings of the recipe:{settings}\n"
        "and every setting of the method, such as zeta, alpha, meta_episodes or projection_width",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, help="a benchmark, or any folder of class folders")
    add("folder", type=Path, help="where the run is kept; the same command resumes it")
    add("--method", choices=SYSTEMS, default="feature-transform", help="whose recipe")
    add("--schedule", choices=SCHEDULES, default="paper", help="the full one, or a shorter one")
    add("--set", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="see below")
    add("--base-classes", type=int, metavar="N", help="train on the first N classes")
    add("--validation", action="store_true", help="keep out what `benchmark --validation` scores")
    add("--pretrained", type=Path, metavar="RUN", help="take the pre-training of another run")
    add("--credit", default="", help="whose images these are, for the base model")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from handful.core.research.training.pipeline import Training, train

    training = Training(
        arguments.data,
        arguments.folder,
        arguments.method,
        arguments.schedule,
        tuple(arguments.set),
        arguments.base_classes,
        arguments.validation,
        arguments.pretrained,
        arguments.credit,
    )
    if os.environ.get("RANK", "0") != "0":  # of torchrun's processes, only the first speaks
        train(training)
        return 0
    say(f"{ORIGINS[training.method].source}.")
    watch = _Watch(Run(training.folder), terminal_job())
    status = report_skipped(train(training, replace(watch.job, on_progress=watch.show)))
    watch.warn()
    for epoch in {epoch.phase: epoch for epoch in watch.run.losses()}.values():
        ended = f"{epoch.steps:,} steps on {epoch.hardware}, last loss {epoch.loss:.3f}"
        say(f"{epoch.phase}: {ended}")
    print(watch.run.base_file)
    return status


class _Watch:
    """Adds the time left to progress, and says once what is going wrong with the run."""

    def __init__(self, run: Run, job: Job) -> None:
        self.run, self.job = run, job
        self._timer, self._said = TimeLeft(), {""}
        self._due = time.monotonic() + LOOKING_SECONDS

    def show(self, progress: Progress) -> None:
        left = self._timer.text(progress)
        stage = f"{progress.stage} ({left})" if left else progress.stage
        self.job.step(stage, progress.done, progress.total)
        if time.monotonic() >= self._due:
            self.warn()

    def warn(self) -> None:
        self._due = time.monotonic() + LOOKING_SECONDS
        with suppress(HandfulError):  # an unreadable log must not stop the training
            if (trouble := divergence(self.run.losses())) not in self._said:
                self._said.add(trouble)
                say(trouble)
