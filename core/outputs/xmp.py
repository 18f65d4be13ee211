"""Handful's keywords in an XMP packet. All else in the packet stays as it is."""

import re
from collections.abc import Sequence

from lxml import etree

from handful.core.errors import HandfulError

_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "handful": "urn:handful:xmp:1.0/",
}
# Where one of these is present, its program reads it in place of `dc:subject`. Each is a tree,
# whose separator a keyword must not hold.
_TREES = {"lr:hierarchicalSubject": ("|", "¦"), "digiKam:TagsList": ("/", "∕")}
_ADDED = "handful:Added"  # the keywords that a later answer may take back
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")

BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="{_SPACES["rdf"]}">
<rdf:Description rdf:about="" xmlns:dc="{_SPACES["dc"]}" xmlns:handful="{_SPACES["handful"]}">
</rdf:Description>
</rdf:RDF>
</x:xmpmeta>""".encode()


def with_keywords(packet: bytes, keywords: Sequence[str]) -> bytes | None:
    """`keywords` take the place of those that Handful added earlier. None if nothing changes."""
    description = _description_in(packet)
    wanted = [*dict.fromkeys(_NOT_XML.sub(" ", keyword) for keyword in keywords)]
    earlier = _words(description, _ADDED)
    theirs = set(_words(description, "dc:subject")) - set(earlier)
    for tree, stand_in in _TREES.items():
        own = {word.replace(*stand_in) for word in earlier}
        theirs |= set(_words(description, tree)) - own
    added = [word for word in wanted if word not in theirs]
    gone = set(earlier) - set(wanted)
    changed = _revise(description, "dc:subject", gone, wanted)
    for tree, stand_in in _TREES.items():
        if _lists(description, tree):
            stale = {word.replace(*stand_in) for word in gone}
            changed |= _revise(description, tree, stale, [w.replace(*stand_in) for w in added])
    changed |= _revise(description, _ADDED, gone, added)
    return etree.tostring(description.getroottree(), encoding="utf-8") + b"\n" if changed else None


def _tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{_SPACES[prefix]}}}{local}"


def _not_understood() -> HandfulError:
    return HandfulError("It is not XMP that Handful can add to, and is left as it is.")


def _description_in(packet: bytes) -> etree._Element:
    try:
        root = etree.fromstring(packet, etree.XMLParser(resolve_entities=False, strip_cdata=False))
    except etree.XMLSyntaxError as error:
        raise _not_understood() from error
    rdf = next(root.iter(_tag("rdf:RDF")), None)
    if rdf is None or root.getroottree().docinfo.doctype:
        raise _not_understood()
    if (description := rdf.find(_tag("rdf:Description"))) is None:
        description = etree.SubElement(rdf, _tag("rdf:Description"), {_tag("rdf:about"): ""})
    return description


def _lists(description: etree._Element, name: str) -> list[etree._Element]:
    """A packet may spread its properties over several descriptions."""
    lists = description.xpath(f"../rdf:Description/{name}/*[1]", namespaces=_SPACES)
    everywhere = f"../rdf:Description/{name} | ../rdf:Description/@{name}"
    plain = all(each.tag in (_tag("rdf:Bag"), _tag("rdf:Seq")) for each in lists)
    if not plain or len(lists) != len(description.xpath(everywhere, namespaces=_SPACES)):
        raise _not_understood()
    return lists


def _words(description: etree._Element, name: str) -> list[str]:
    items = (item for each in _lists(description, name) for item in each.findall(_tag("rdf:li")))
    return [item.text or "" for item in items]


def _revise(description: etree._Element, name: str, gone: set[str], wanted: list[str]) -> bool:
    before, lists = _words(description, name), _lists(description, name)
    for each in lists:
        for item in each.findall(_tag("rdf:li")):
            if item.text in gone:
                each.remove(item)
    if new := [word for word in wanted if word not in before]:
        if not lists:
            prefix = name.partition(":")[0]
            holder = etree.SubElement(description, _tag(name), nsmap={prefix: _SPACES[prefix]})
            holder.tail = "\n"
            lists.append(etree.SubElement(holder, _tag("rdf:Bag")))
        for word in new:
            etree.SubElement(lists[0], _tag("rdf:li")).text = word
    return _words(description, name) != before
