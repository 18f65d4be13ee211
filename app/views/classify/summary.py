"""Where the list stands, in words."""

from handful.app.widgets.text import counted
from handful.core.review.results import Results, Status

_WORDS = {
    Status.PREDICTED: "answered by Handful",
    Status.DECIDED: "decided by you",
    Status.ACCEPTED: "accepted",
    Status.UNKNOWN: "unknown",
    Status.EMPTY: "empty",
    Status.UNREADABLE: "unreadable",
    Status.IGNORED: "ignored",
    Status.WAITING: "to go",
}


def summary(results: Results, shown: Results | None) -> str:
    """`shown` is what a filter leaves, if there is one."""
    about, pictures = results, counted(len(results), "picture")
    if shown is not None:
        about, pictures = shown, f"{len(shown):,} of {pictures}"
    counts = {words: about.count(status) for status, words in _WORDS.items()}
    if verdicts := about.verdict_counts():
        del counts[_WORDS[Status.PREDICTED]]
        counts = verdicts | counts
    if verdicts or not results.classes:
        del counts["unknown"]
    parts = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return f"{pictures}: {parts}" if parts else pictures


def missing_words(results: Results) -> str:
    if not len(missing := results.missing()):
        return ""
    verb = "is" if len(missing) == 1 else "are"
    return (
        f"{counted(len(missing), 'picture')} {verb} no longer in {results.common_folder(missing)}, "
        "and so left out."
    )
