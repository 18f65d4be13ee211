"""The sentences that stand for a class's name."""

import re

_TEMPLATES = ("a photo of a {}.", "{}", "a close-up photo of the {}.")


def prompts(name: str, description: str = "") -> tuple[str, ...]:
    """The unit mean of these sentences' embeddings is the class's name, as the head knows it."""
    # Folders are named with hyphens and underscores where captions have spaces.
    words = " ".join(re.sub(r"[_-]", " ", name).split())
    named = tuple(template.format(words) for template in _TEMPLATES)
    if not (description := " ".join(description.split())):
        return named
    return (named[0], f"{words}, {description}", description, f"a photo of {description}")
