"""The text of a table or a list that lies among pictures."""

import json

from handful.core.errors import HandfulError
from handful.core.images.sources import Source, UnreadableImage


def text_of(source: Source) -> str:
    """Unicode as editors and spreadsheets save it. An older code page could only be guessed."""
    try:
        content = source.read()
        return content.decode(json.detect_encoding(content))
    except UnreadableImage as error:
        raise HandfulError(f"Could not read {source.path}. {error}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise HandfulError(
            f"Line {line} of {source.path} is not UTF-8 text. Save the file again as UTF-8, "
            "which a spreadsheet calls 'CSV UTF-8'."
        ) from error
