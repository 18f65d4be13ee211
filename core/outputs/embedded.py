"""What a picture says of itself, as an XMP packet for its new sidecar to start from.

Once there is a sidecar, digiKam ignores the picture's own XMP, and drops those of its IPTC and
EXIF fields that the sidecar lacks.
"""

import re
from contextlib import suppress
from typing import Any

from PIL import ExifTags, IptcImagePlugin

from handful.core.errors import HandfulError
from handful.core.images.formats import format_of
from handful.core.images.plugins import exif_of, open_as
from handful.core.outputs.xmp import BLANK, with_fields

_PACKET = re.compile(rb"<(x:x[ma]pmeta|rdf:RDF)\s.*?</\1>", re.DOTALL)
_IPTC = {  # by their numbers in the second record
    5: "dc:title",
    10: "photoshop:Urgency",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    25: "dc:subject",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_EXIF = {
    ExifTags.Base.ImageDescription: "dc:description",
    ExifTags.Base.Artist: "dc:creator",
    ExifTags.Base.Copyright: "dc:rights",
    ExifTags.Base.Rating: "xmp:Rating",
}


def own_packet(content: bytes) -> bytes:
    kind, packet = format_of(content) or "", b""
    fields: dict[str, Any] = {}
    # Readers answer damage, and formats that they don't know, with almost any kind of error.
    with suppress(Exception):
        fields |= _exif_fields(content, "TIFF" if content[:4] in (b"II*\0", b"MM\0*") else kind)
    with suppress(Exception):
        image = open_as(content, kind)
        packet = image.info.get("xmp", b"")  # a PNG may have compressed it
        iptc = IptcImagePlugin.getiptcinfo(image) or {}
        fields |= {name: iptc[2, number] for number, name in _IPTC.items() if (2, number) in iptc}
    found = _PACKET.search(packet if isinstance(packet, bytes) and packet else content)
    texts = {name: text for name, value in fields.items() if (text := _texts(value))}
    try:
        return with_fields(found[0] if found else BLANK, texts)
    except HandfulError as error:
        raise HandfulError("Its own XMP can't be read, and a sidecar would hide it.") from error


def _exif_fields(content: bytes, kind: str) -> dict[str, Any]:
    exif = exif_of(content, kind)
    # Pillow takes text for Latin-1, whatever it is.
    fields = {name: str(exif[tag]).encode("latin-1") for tag, name in _EXIF.items() if tag in exif}
    comment = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
    if isinstance(comment, bytes):
        coding, comment = comment[:8], comment[8:]
        if coding == b"UNICODE\0":
            order = "utf-16-be" if exif.endian == ">" else "utf-16-le"
            comment = comment.decode(order, "replace").encode()
        fields["exif:UserComment"] = comment
    return fields


def _texts(value: bytes | list[bytes] | None) -> list[str]:
    """Files seldom say, or say truly, whether their text is UTF-8."""
    texts = []
    for each in value if isinstance(value, list) else [value or b""]:
        try:
            texts.append(each.decode())
        except UnicodeDecodeError:
            texts.append(each.decode("cp1252", "replace"))
    return [text for each in texts if (text := each.strip("\0 "))]
