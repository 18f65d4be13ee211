"""`correct`, `accept`, `ignore` and `spot-check`."""

import argparse
from dataclasses import replace

from handful.app.cli.classify import print_answers
from handful.app.cli.console import (
    Commands,
    opened,
    project_command,
    report_skipped,
    say,
    terminal_job,
)
from handful.app.cli.filters import add_filter_options, filter_from, whole_number
from handful.core.review.filters import CONFIDENT, DRAWN


def register(commands: Commands) -> None:
    correct = project_command(commands, "correct", "decide the class of some images", _correct)
    correct.add_argument("paths", metavar="PATH", nargs="+")
    decision = correct.add_mutually_exclusive_group(required=True)
    decision.add_argument("--name", metavar="CLASS", help="an existing class, or a new one")
    decision.add_argument(
        "--confirm", action="store_true", help="each image's present answer, or its boxes"
    )
    decision.add_argument(
        "--reopen", action="store_true", help="hand accepted or ignored images back to the model"
    )
    correct.add_argument("--burst", action="store_true", help="with the rest of each one's burst")

    accept = project_command(
        commands, "accept", "keep the confident answers, without teaching them", _accept
    )
    accept.epilog = f"Confident is --min-confidence {CONFIDENT}, unless you give another."
    add_filter_options(accept)
    accept.add_argument("--dry-run", action="store_true", help="only say what it would take")

    ignore = project_command(commands, "ignore", "leave images out of lists and exports", _ignore)
    ignore.add_argument("paths", metavar="PATH", nargs="+")

    check = project_command(
        commands, "spot-check", "verify answers picked at random, for a true figure", _spot_check
    )
    add_filter_options(check)
    check.add_argument("--new", action="store_true", help="pick again; implied by a filter")
    check.add_argument("--count", type=whole_number, metavar="N", help=f"default: {DRAWN}")


def _correct(options: argparse.Namespace) -> int:
    job = terminal_job()
    with opened(options) as project:
        paths = options.paths
        if options.burst:
            listed = project.review.sort(paths, job)
            bursts = project.review.find_bursts(job).only([one.path for one in listed])
            paths = [one.path for one in bursts.with_bursts()]
        if options.reopen:
            say(f"Reopened: {project.review.reopen(paths, job):,}.")
            return 0
        if options.confirm:
            report = project.review.confirm(paths, job)
        else:
            report = project.review.decide({options.name: paths}, job)
    names = ", ".join((*report.created, *report.extended))
    say(f"Learned {report.examples:,} for {names}." if names else "Those were decided so already.")
    return report_skipped(report.skipped)


def _accept(options: argparse.Namespace) -> int:
    least = CONFIDENT if options.min_confidence is None else options.min_confidence
    with opened(options) as project:
        wanted = replace(filter_from(options, project), least=0.0)
        results = project.review.sort(None, terminal_job()).where(wanted)
        outlook = project.review.outlook(least, results)
        if not options.dry_run:
            project.review.accept(least, results)
    verb = "Would accept" if options.dry_run else "Accepted"
    print(f"{verb} {outlook.taken:,} of {outlook.undecided:,} undecided answers.")
    if outlook.taken:
        print(outlook.estimate, outlook.basis)
        if not outlook.checked:
            say("`handful spot-check` starts one.")
    return 0


def _ignore(options: argparse.Namespace) -> int:
    from handful.core.common.results import Skipped

    with opened(options) as project:
        results = project.review.sort(options.paths, terminal_job())
        say(f"Ignored: {project.review.ignore(results):,}.")
    taught = "It was taught, so it can't be ignored. Remove it from its class first."
    return report_skipped(
        Skipped(one.path, one.error or taught)
        for one, row in zip(results, results.rows().tolist(), strict=True)
        if one.status == "decided" or results.digests[row] is None
    )


def _spot_check(options: argparse.Namespace) -> int:
    from handful.core.review.results import Filter

    job = terminal_job()
    with opened(options) as project:
        review, wanted = project.review, filter_from(options, project)
        results = review.sort(None, job)
        afresh = options.new or options.count is not None or wanted != Filter()
        check = None if afresh else review.spot_check(job)
        if check is None:
            count = DRAWN if options.count is None else options.count
            check = review.start_spot_check(results.where(wanted), job, count=count)
    if check.left:
        print_answers(results.only(check.left), ("path", "label"))
        say(f"{check} Give each its class with `handful correct`, then run this again.")
    else:
        print(check)
    return 0
