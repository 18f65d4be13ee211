"""Which files are pictures, and how large a picture may be."""

import re

from handful.core.errors import HandfulError

MAX_PIXELS = 300_000_000
MAX_SIDE = 200_000
MAX_PIXEL_BYTES = 4 * MAX_PIXELS
MAX_FILE_BYTES = 1_000_000_000

HEADER_BYTES = 48
CLIP, JPEG_XL, RAW = "video", "JXL", "RAW"

# Pillow's name for each format, and how its files begin. Content decides, never the extension.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    # Other makers' RAW files begin as any TIFF does.
    RAW: rb"II\*\0.{4}CR|.{4}ftypcrx |II.{4}HEAPCCDR|FUJIFILM|IIR[OS]|MMOR|IIU\0|FOVb|\0MRM",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(?:.{4}){0,9}avi[fs]",
    "HEIF": rb".{4}ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PPM": rb"P[1-6]\s+[\d#]",
    "PSD": rb"8BPS",
    JPEG_XL: rb"\xff\x0a|\0\0\0\x0cJXL ",
    # MP4 and QuickTime, AVI, Matroska, Windows Media, MPEG's three streams, and Flash.
    CLIP: rb"\0.{3}(?:ftyp|moov|free|skip|wide)|.{4}mdat|RIFF.{4}AVI |\x1a\x45\xdf\xa3|0&\xb2\x75"
    rb"|\0\0\x01\xba|(?:.{4})?G[\0@].{186}(?:.{4})?G|FLV\x01",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), start) for name, start in _SIGNATURES.items()),
    re.DOTALL,
)


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


CLIP_SUFFIXES = _suffixes("3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts webm wmv")
RAW_SUFFIXES = _suffixes("3fr arw cr2 cr3 crw dng mrw nef nrw orf pef raf raw rw2 srw x3f")
_STILL_SUFFIXES = _suffixes(
    "jpg jpeg jpe jfif jif mpo png apng gif bmp tif tiff lsm webp avif heic heif hif jp2 j2k jxl "
    "pbm pgm ppm pnm psd"
)
READABLE_SUFFIXES = _STILL_SUFFIXES | RAW_SUFFIXES | CLIP_SUFFIXES
ZIP_SUFFIXES = _suffixes("zip tm")  # the second is a Teachable Machine project
WORKBOOK_SUFFIXES = _suffixes("ods xls xlsx")
_TABLE_SUFFIXES = WORKBOOK_SUFFIXES | _suffixes("csv tab tsv")
_TEXT_OF_LABELS = re.compile(r"labels?[^/\\]*\.txt$", re.IGNORECASE)
ARCHIVE_SUFFIXES = _suffixes("7z bz2 gz rar tar tgz xz zip")
# The second set can't be read, but whoever brings such a file expects to hear about it.
PICTURE_SUFFIXES = READABLE_SUFFIXES | _suffixes(
    "czi dcm dds dib emf eps exr fit fits hdr ico jxr lif nd2 pcx qoi svg tga wmf xcf"
)
# Not worth opening to look for a misnamed picture: some cloud drives don't mark what is online.
OTHER_SUFFIXES = _suffixes(
    "aac dll dmg doc docx epub exe flac handful handful-part htm html iso key m4a mp3 msi numbers "
    "odp odt ogg one onnx pages pdf pps ppsx ppt pptx pst rtf safetensors vhd vhdx wav wma xlsb "
    "xlsm xmp"
)


class UnreadableImage(HandfulError):
    """The message is the cause, without the path."""


def too_large() -> UnreadableImage:
    return UnreadableImage(
        f"The picture is past the limit of {MAX_PIXELS // 10**6} megapixels, {MAX_SIDE:,} pixels "
        f"a side or {MAX_PIXEL_BYTES / 1e9:g} GB unpacked. Save a smaller copy."
    )


def check_size(width: int, height: int, unpacked: int = 0) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE or unpacked > MAX_PIXEL_BYTES:
        raise too_large()


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def is_clip(path: str) -> bool:
    return suffix_of(path) in CLIP_SUFFIXES


def is_table(path: str) -> bool:
    """A spreadsheet saves tabs as .txt, but so are notes saved: there the name must say so."""
    return suffix_of(path) in _TABLE_SUFFIXES or bool(_TEXT_OF_LABELS.search(path))


def format_of(header: bytes) -> str | None:
    match = _SIGNATURE.match(header)
    return match.lastgroup if match else None
