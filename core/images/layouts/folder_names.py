"""What a folder's name says: a class, a half of a data set, or only where pictures were put."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from handful.core.common.names import name_key


class Kind(IntEnum):
    NAME = 0  # "mango"
    LOT = 1  # "batch 2", "2019": usually one lot of many, but a class to some users
    PLAIN = 2  # "images", "raw": no class, unless it stands beside one
    NEVER = 3  # "DCIM", "2024-05-01"


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_MONTH = _any_of(
    "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? "
    "sep(?:t|tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)?"
)
_YEAR, _MM, _DD = r"(?:19[89]|20[0-6])\d", r"(?:0[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DAY = rf"{_DD}(?:st|nd|rd|th)?"
# All patterns are matched against a name's words, in lower case with one space between them.
_DATE = re.compile(
    rf"(?:20[1-3]\d{_MM}[0-3]\d|{_YEAR} {_DD} {_DD}"
    rf"|{_DD} {_DD} {_YEAR}|{_YEAR} {_MM}|{_MM} {_YEAR}"
    rf"|(?:{_DAY} ?)?{_MONTH} ?(?:{_DAY} )?{_YEAR}|{_YEAR} {_MONTH}(?: {_DAY})?"
    rf"|{_DAY} {_MONTH}|{_MONTH} {_DAY})(?:[ t][\d ]+(?:[ap]m)?)?"
)
# "2024-05-01 shelf", "trip 2024-05-01", "01-05-24".
_DATED = re.compile(
    rf"(?:.* )?(?:{_YEAR} ?{_MM} ?{_DD}|{_DD} {_DD} {_YEAR})(?: .*)?|\d\d {_DD} \d\d"
    rf"|[0-3]\d[0-3]\d{_YEAR}"
)
_PART_OF_DATE = re.compile(rf"[0-3]\d|(?:{_MM} )?{_MONTH}|{_MM} {_DD}")
_CARD_MAKERS = _any_of(
    "andro apple btcf canon eos\\w+ ek\\d+ fuji gopro leica media msdcf nc\\w+ nd\\d\\w* nikon "
    "olymp omsys pana pentx photo recnx ricoh sport sscam video"
)
_CARD = re.compile(rf"\d+ ?{_CARD_MAKERS}")
_CARD_SHAPE = re.compile(r"1\d\d(?=.*[A-Z])[A-Z\d_]{5}")
_UNSORTED = re.compile(r"unsorted|unlabell?ed|unclassified|to sort|seg pred|predict(?:ions?)?")
_NEVER = re.compile(
    r"dcim(?: \d+)?|camera (?:roll|uploads)|thumbnails"
    rf"|(?:new|untitled) folder(?: \d+)?|{_UNSORTED.pattern}"
)
_PICTURES = _any_of(
    "images? imgs? photos? fotos? pictures? pics? bilder jpe?gs? jpegimages pngs? tiffs? heic "
    "videos? clips? frames files media data datasets?"
)
_STATES = _any_of("all my raw originals? exports? exported resized edited full size")
_PLAIN = re.compile(
    rf"(?:{_PICTURES}|{_STATES})(?: (?:{_PICTURES}|{_STATES}))*(?: ?\d+)?|downloads?|archive"
)
_SOMETIMES_A_CLASS = re.compile(r"originals?|edited|resized|full|clips?|frames|files|photo|picture")
_LOTS = _any_of(
    "batch burst cam camera card day disk folder import lot roll run sd sdcard session set shoot "
    "take upload visit week"
)
_PLACES = _any_of("deployment location plot site station trap")
_WEEKDAY = _any_of("mon tues wednes thurs fri satur sun") + "day"
_LOT = re.compile(
    rf"{_YEAR}|{_MONTH}|{_WEEKDAY}|morning|afternoon|evening"
    rf"|(?:sd )?(?:{_LOTS}|{_PLACES})(?: ?\d+| [a-z]\d*)"
)
_VIEW = re.compile(r"(?:front|back|rear|side|top|bottom|left|right|close ?up)s?(?: view)?(?: ?\d)?")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)")

_SET = r"(?:set|data|daten|images|imgs)?"
_TRAIN = re.compile(rf"train(?:ings?|val)?{_SET}|trn")
_TEST = re.compile(
    rf"(?:test(?:s|ing)?|val(?:id|idate|idation)?|eval(?:uate|uation)?|dev|h[eo]ldout){_SET}"
    r"|tst"
)
_FILLER = re.compile(rf"\d+|sets?|split|{_PICTURES}")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name_key(name)))


def kind_of(name: str, above: Sequence[str] = ()) -> Kind:
    """`above` names the folders that it lies in, the nearest last."""
    words, parents = _words(name), [_words(parent) for parent in above[-2:]]
    if _NEVER.fullmatch(words) or _DATE.fullmatch(words):
        return Kind.NEVER
    if parents[-1:] == ["dcim"] and re.fullmatch(r"\d{3}[\w ]*|camera ?\d*", words):
        return Kind.NEVER
    if _PART_OF_DATE.fullmatch(words) and _ends_in_a_date(parents):
        return Kind.NEVER
    if _CARD_SHAPE.fullmatch(name):  # not "101 apple"; but "100GRAMS" has the shape too
        return Kind.NEVER if _CARD.fullmatch(words) else Kind.LOT
    if _SOMETIMES_A_CLASS.fullmatch(words):
        return Kind.LOT
    if _PLAIN.fullmatch(words):
        return Kind.PLAIN
    lot = _LOT.fullmatch(words) or _LOT.fullmatch(_words(_HUMP.sub(" ", name)))  # "StationA"
    return Kind.LOT if lot or _DATED.fullmatch(words) else Kind.NAME


def is_a_view(name: str) -> bool:
    return bool(_VIEW.fullmatch(_words(name)))


def is_unsorted(name: str) -> bool:
    """Such a folder may hold any class, unlike a date or a card inside a class's folder."""
    return bool(_UNSORTED.fullmatch(_words(name)))


def _ends_in_a_date(parents: list[str]) -> bool:
    """Such as 2024, 2024-05 or 2024/05."""
    if parents and _PART_OF_DATE.fullmatch(parents[-1]):
        parents = parents[:-1]
    return bool(parents and re.fullmatch(rf"{_YEAR}(?: {_MM})?", parents[-1]))


def kinds_of(names: Sequence[str], above: Sequence[str] = ()) -> list[Kind]:
    """For folders side by side. Among product numbers, 20240115 is one more."""
    kinds = [kind_of(name, above) for name in names]
    numbered = any(k == Kind.NAME and n.isdecimal() for n, k in zip(names, kinds, strict=True))
    return [
        Kind.NAME if numbered and name.isdecimal() else kind
        for name, kind in zip(names, kinds, strict=True)
    ]


class Half(NamedTuple):
    held_out: bool
    rest: str  # the name's other words: "seg" of "seg_train"


@lru_cache(1 << 12)
def half_of(name: str) -> Half | None:
    """Only a hint: alone, "train" is a vehicle and "valid" a verdict."""
    spaced = _HUMP.sub(" ", name)
    words = re.findall(r"[^\W_]+", re.sub(r"(?i)(h[eo]ld)[\W_](out)", r"\1\2", spaced))
    trains = [word for word in words if _TRAIN.fullmatch(word.lower())]
    tests = [word for word in words if _TEST.fullmatch(word.lower())]
    if not trains and not tests:
        return None
    rest = (w for w in words if w not in trains + tests and not _FILLER.fullmatch(w.lower()))
    return Half(not trains, " ".join(rest))


def held_out_among(paths: Sequence[Sequence[str]]) -> list[bool]:
    """Which paths, given as their parts, pass through a test half that has its training half."""
    shared = 0
    for level in zip(*paths, strict=False):
        if len(set(level)) > 1:
            break
        shared += 1
    halves = [[half for part in path[shared:] if (half := half_of(part))] for path in paths]
    trained = {name_key(half.rest) for found in halves for half in found if not half.held_out}
    return [any(h.held_out and name_key(h.rest) in trained for h in found) for found in halves]


def nearest_name(folder: PurePath) -> str:
    """The name of the closest folder, from this one upwards, that could be a class."""
    for one in (folder, *folder.parents):
        half = half_of(one.name)
        if kind_of(one.name, one.parent.parts) == Kind.NAME and (half is None or half.rest):
            return one.name or folder.name
    return folder.name
