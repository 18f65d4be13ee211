"""`train`: a backbone from scratch, by either paper's recipe."""

import argparse
import os
from dataclasses import fields, replace
from pathlib import Path

from handful.app.cli.console import Commands, report_skipped, say, terminal_job
from handful.core.common.time_left import TimeLeft
from handful.core.jobs import Job, Progress
from handful.core.research.training.recipes import SCHEDULES, SYSTEMS, Recipe


def register(commands: Commands) -> None:
    about = "train a backbone from scratch by a paper's recipe, and make a base model of it"
    settings = "".join(f"\n  {it.name:14}{it.metadata['about']}" for it in fields(Recipe))
    parser = commands.add_parser(
        "train",
        help=about,
        description=about,
        epilog=f"settings of the recipe:{settings}\n"
        "and every setting of the method, such as zeta, alpha, meta_episodes or projection_width",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, help="a benchmark, or any folder of class folders")
    add("folder", type=Path, help="where the run is kept; the same command resumes it")
    add("--method", choices=SYSTEMS, default="feature-transform", help="whose recipe")
    add("--schedule", choices=SCHEDULES, default="paper", help="the paper's, or a shorter one")
    add("--set", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="see below")
    add("--base-classes", type=int, metavar="N", help="train on the first N classes")
    add("--validation", action="store_true", help="keep out what `benchmark --validation` scores")
    add("--pretrained", type=Path, metavar="RUN", help="take the pre-training of another run")
    add("--credit", default="", help="whose images these are, for the base model")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from handful.core.research.training.pipeline import Training, train
    from handful.core.research.training.runs import Run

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
    status = report_skipped(train(training, _with_time_left(terminal_job())))
    finished = Run(training.folder)
    for epoch in {epoch.phase: epoch for epoch in finished.losses()}.values():
        ended = f"{epoch.steps:,} steps on {epoch.hardware}, last loss {epoch.loss:.3f}"
        say(f"{epoch.phase}: {ended}")
    print(finished.base_file)
    return status


def _with_time_left(job: Job) -> Job:
    timer = TimeLeft()

    def show(progress: Progress) -> None:
        left = timer.text(progress)
        stage = f"{progress.stage} ({left})" if left else progress.stage
        job.step(stage, progress.done, progress.total)

    return replace(job, on_progress=show)
