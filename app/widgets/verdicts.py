"""How a verdict looks, wherever it shows."""

from handful.core.common.answers import Prediction
from handful.core.common.verdicts import CHECK, FAIL, PASS, finding

# A tone and an icon. The shapes differ, since colour alone doesn't reach every eye.
LOOKS = {PASS: ("good", "done"), CHECK: ("warning", "warning"), FAIL: ("danger", "close")}


def in_words(verdict: str, label: str | None) -> str:
    return verdict.title() if verdict == PASS else f"{verdict.title()}: {finding(verdict, label)}"


def headline(answer: Prediction) -> tuple[str, str]:
    """An answer in a few words, and their tone."""
    if answer.verdict:
        return in_words(answer.verdict, answer.label), LOOKS[answer.verdict][0]
    return (answer.label, "classify") if answer.label else ("Unknown", "warning")
