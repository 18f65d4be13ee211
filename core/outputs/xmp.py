"""Handful's keywords in an XMP packet. All else in the packet stays as it is."""

import re
from collections.abc import Collection, Mapping, Sequence

from lxml import etree

from handful.core.errors import HandfulError

_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "handful": "urn:handful:xmp:1.0/",
}
# Where one of these is present, its program reads it in place of `dc:subject`. Each is a tree,
# whose separator a keyword must not hold.
_TREES = {"lr:hierarchicalSubject": ("|", "¦"), "digiKam:TagsList": ("/", "∕")}
# The keywords that a later answer may take back, each after its project's signature and a space.
_SIGNED = "handful:AddedBy"
_UNSIGNED = "handful:Added"  # the same, in sidecars that name no project
_SHAPES = {  # of the properties that are no plain text
    **dict.fromkeys(("dc:title", "dc:description", "dc:rights", "exif:UserComment"), "rdf:Alt"),
    **dict.fromkeys(("dc:subject", "photoshop:SupplementalCategories"), "rdf:Bag"),
    "dc:creator": "rdf:Seq",
}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")

BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="{_SPACES["rdf"]}">
<rdf:Description rdf:about="" xmlns:dc="{_SPACES["dc"]}" xmlns:handful="{_SPACES["handful"]}">
</rdf:Description>
</rdf:RDF>
</x:xmpmeta>""".encode()


def with_keywords(
    packet: bytes, keywords: Sequence[str], signature: str, known: Collection[str]
) -> bytes | None:
    """`keywords` take the place of those that this project added earlier. None if nothing changes.

    Of keywords that no project has signed for, it takes those that are `known` to it for its own.
    """
    description, mark = _description_in(packet), f"{signature} "
    wanted = [*dict.fromkeys(_NOT_XML.sub(" ", keyword) for keyword in keywords)]
    signed, unsigned = _words(description, _SIGNED), set(_words(description, _UNSIGNED))
    adopted = {word for word in unsigned if word in known}
    earlier = adopted | {word.removeprefix(mark) for word in signed if word.startswith(mark)}
    others = unsigned - adopted | {w.partition(" ")[2] for w in signed if not w.startswith(mark)}
    theirs = set(_words(description, "dc:subject")) - earlier - others
    for tree, stand_in in _TREES.items():
        own = {word.replace(*stand_in) for word in earlier | others}
        theirs |= set(_words(description, tree)) - own
    added = [word for word in wanted if word not in theirs]
    dropped = earlier - set(wanted)
    gone = dropped - others
    changed = _revise(description, "dc:subject", gone, wanted)
    for tree, stand_in in _TREES.items():
        if _lists(description, tree):
            stale = {word.replace(*stand_in) for word in gone}
            changed |= _revise(description, tree, stale, [w.replace(*stand_in) for w in added])
    changed |= _revise(description, _UNSIGNED, adopted, [])
    changed |= _revise(description, _SIGNED, {mark + w for w in dropped}, [mark + w for w in added])
    return _written(description) if changed else None


def with_fields(packet: bytes, fields: Mapping[str, Sequence[str]]) -> bytes:
    """Adds those properties that the packet lacks, and those keywords."""
    description = _description_in(packet)
    for name, values in fields.items():
        texts = [*dict.fromkeys(_NOT_XML.sub(" ", value) for value in values)]
        if name == "dc:subject":
            _revise(description, name, set(), texts)
        elif not _everywhere(description, name):
            holder = _new_property(description, name)
            if (shape := _SHAPES.get(name)) is None:
                holder.text = texts[0]
                continue
            items, alone = etree.SubElement(holder, _tag(shape)), shape == "rdf:Alt"
            for text in texts[:1] if alone else texts:
                language = {_LANGUAGE: "x-default"} if alone else {}
                etree.SubElement(items, _tag("rdf:li"), language).text = text
    return _written(description)


def _written(description: etree._Element) -> bytes:
    return etree.tostring(description.getroottree(), encoding="utf-8") + b"\n"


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


def _everywhere(description: etree._Element, name: str) -> list[object]:
    path = f"../rdf:Description/{name} | ../rdf:Description/@{name}"
    return description.xpath(path, namespaces=_SPACES)


def _new_property(description: etree._Element, name: str) -> etree._Element:
    prefix = name.partition(":")[0]
    holder = etree.SubElement(description, _tag(name), nsmap={prefix: _SPACES[prefix]})
    holder.tail = "\n"
    return holder


def _lists(description: etree._Element, name: str) -> list[etree._Element]:
    """A packet may spread its properties over several descriptions."""
    lists = description.xpath(f"../rdf:Description/{name}/*[1]", namespaces=_SPACES)
    plain = all(each.tag in (_tag("rdf:Bag"), _tag("rdf:Seq")) for each in lists)
    if not plain or len(lists) != len(_everywhere(description, name)):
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
            lists.append(etree.SubElement(_new_property(description, name), _tag("rdf:Bag")))
        for word in new:
            etree.SubElement(lists[0], _tag("rdf:li")).text = word
    return _words(description, name) != before
