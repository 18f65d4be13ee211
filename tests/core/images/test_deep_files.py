import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from handful.core.images.decoding import decode
from handful.core.images.formats import UnreadableImage
from tests.support.pictures import gap, ramp, saved

CLEAN = ramp()
RGB = np.asarray(CLEAN)
GREY = RGB[..., 0]
EMPTY = np.zeros_like(GREY)


def tiff(values, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, values, **options)
    return buffer.getvalue()


def distance(content, expected):
    return gap(decode(content, 224), Image.fromarray(expected))


def twelve_bits(values):
    return (values / 255 * 4095).round().astype(np.uint16)


def test_the_awkward_files_look_like_the_clean_one(real_data):
    files = sorted(real_data("awkward").iterdir())
    clean = Image.open(real_data("awkward") / "clean.png")
    assert len(files) == 10
    for file in files:
        image = decode(file.read_bytes(), 224)
        looks = clean, clean.convert("L"), clean.getchannel("R")
        assert min(gap(image, look) for look in looks) < 5, file.name


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", ">i2", ">u4", "<f4", ">f4", ">f8"])
@pytest.mark.parametrize("layout", [{}, {"compression": "zlib"}, {"tile": (32, 32)}])
def test_tiffs_of_every_depth_order_and_layout(dtype, layout):
    options = {"byteorder": np.dtype(dtype).str[0].replace("|", "<"), **layout}
    values = (RGB if dtype == "u1" else twelve_bits(RGB)).astype(dtype)
    planes = np.moveaxis(values, 2, 0)
    assert distance(tiff(values[..., 0], **options), GREY) < 1
    assert distance(tiff(values, photometric="rgb", **options), RGB) < 1
    assert distance(tiff(planes, photometric="rgb", planarconfig="separate", **options), RGB) < 1


def test_a_deep_tiff_is_inverted_only_if_it_says_so():
    content = tiff(twelve_bits(GREY), photometric="miniswhite")
    assert distance(content, 255 - GREY) < 1
    assert distance(content.replace(b"\x06\x01\x03\0", b"\x07\x01\x03\0", 1), GREY) < 1


def test_a_deep_tiff_keeps_its_orientation_and_transparency():
    turned = tiff(np.rot90(twelve_bits(RGB)), photometric="rgb", extratags=[(274, "H", 1, 6)])
    assert distance(turned, RGB) < 1
    hidden = np.dstack([twelve_bits(RGB), np.where(GREY < 128, 65535, 0).astype(np.uint16)])
    content = tiff(hidden, photometric="rgb", extrasamples=["unassalpha"])
    assert decode(content, 224).getpixel((90, 5)) == (255, 255, 255)


@pytest.mark.parametrize("values", [RGB, GREY], ids=["colour", "grey"])
def test_other_formats_keep_their_low_bits(values):
    deep = twelve_bits(values)
    opaque = np.dstack([deep, np.full(GREY.shape, 65535, np.uint16)])
    magic = b"P6" if values.ndim == 3 else b"P5"
    for content in (
        imagecodecs.png_encode(deep),
        imagecodecs.png_encode(opaque),
        imagecodecs.jpeg2k_encode(deep),
        imagecodecs.jpegxl_encode(deep, lossless=True),
        imagecodecs.jpegxl_encode(values.copy(), lossless=True, usecontainer=True),
        magic + b"\n# made here\n96 64\n65535\n" + deep.astype(">u2").tobytes(),
        magic + b" 96 64 4095\n" + deep.astype(">u2").tobytes(),
    ):
        assert distance(content, values) < 1


def test_a_jpeg_xl_past_the_limit_is_refused_from_its_header():
    height, square = (50_000 - 1) << 3 | 2 << 1, 1 << 21
    with pytest.raises(UnreadableImage, match="megapixels"):
        decode(b"\xff\x0a" + (height | square).to_bytes(10, "little"), 224)


NOISE = np.random.default_rng(0).integers(0, 6, GREY.shape, np.uint8)
LEFT = np.arange(96) < 48


@pytest.mark.parametrize(
    "kind", [{"imagej": True}, {"ome": True}, {}], ids=["ImageJ", "OME", "plain"]
)
@pytest.mark.parametrize("deepen", [np.asarray, twelve_bits], ids=["8", "12"])
@pytest.mark.parametrize(
    ("axes", "stack", "expected"),
    [
        ("ZYX", [EMPTY, GREY * LEFT, GREY * ~LEFT], GREY),
        ("CYX", [EMPTY, GREY], GREY),
        ("CYX", [NOISE, GREY], GREY),
        ("CYX", np.moveaxis(RGB, 2, 0), RGB),
        ("TYX", [EMPTY, GREY, 255 - GREY], GREY),
        ("ZCYX", [np.moveaxis(RGB, 2, 0) * side for side in (LEFT, ~LEFT)], RGB),
    ],
)
def test_a_stack_is_combined_by_its_axes(kind, deepen, axes, stack, expected):
    values = deepen(np.stack(stack))
    content = tiff(values, photometric="minisblack", metadata={"axes": axes}, **kind)
    assert distance(content, expected) < 1


def test_channels_take_the_colours_that_the_file_states_and_a_faint_one_shows():
    rise = np.arange(256, dtype=np.uint8)
    blue, green = np.outer([0, 0, 1], rise), np.outer([0, 1, 0], rise)
    metadata = {"axes": "CYX", "LUTs": [blue.astype(np.uint8), green.astype(np.uint8)]}
    stains = np.stack([GREY * np.uint16(257), RGB[..., 1].astype(np.uint16)])
    content = tiff(stains, imagej=True, metadata=metadata)
    assert distance(content, np.dstack([EMPTY, RGB[..., 1], GREY])) < 1


def test_a_page_of_many_bands_is_more_than_its_first():
    bands = np.dstack([EMPTY, GREY, EMPTY, EMPTY, EMPTY])
    assert distance(tiff(bands, photometric="minisblack", planarconfig="contig"), GREY) < 1


def test_a_jpeg_on_a_plain_ground_may_lack_only_its_end():
    picture = Image.new("RGB", (256, 256), "white")
    picture.paste(CLEAN)
    content = saved(picture, "JPEG")
    assert decode(content[:-2], 224) == decode(content, 224)
    assert gap(decode(content[:-20], 224), picture) < 6
    with pytest.raises(UnreadableImage, match="cut short"):
        decode(content[:-400], 224)
