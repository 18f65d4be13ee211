import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from handful.core.images.decoding import decode
from handful.core.images.formats import UnreadableImage
from tests.support.pictures import gap, on_the_curve, ramp, saved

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


def shown(values):
    """As `twelve_bits` of them are."""
    return np.asarray(on_the_curve(values, 4095))


def widened(values):
    return values * np.uint16(257)


def test_the_awkward_files_look_like_the_clean_one(real_data):
    files = sorted(real_data("awkward").iterdir())
    clean = Image.open(real_data("awkward") / "clean.png")
    assert len(files) == 10
    for file in files:
        image = decode(file.read_bytes(), 224)
        looks = clean, clean.convert("L"), clean.getchannel("R")
        dimmer = [on_the_curve(look, white) for look in looks for white in (255, 4095, 65280)]
        assert min(gap(image, look) for look in (*looks, *dimmer)) < 5, file.name


FILES = {
    "TIFF": tiff,
    "PNG": imagecodecs.png_encode,
    "colour": lambda values: imagecodecs.png_encode(np.dstack([values, values // 2, values // 9])),
    "channels": lambda values: tiff(np.stack([values, values // 20]), imagej=True),
    "counts in floats": lambda values: tiff(values.astype(np.float32)),
    "shares in floats": lambda values: tiff((values / 65535).astype(np.float32)),
}


@pytest.mark.parametrize("file_of", FILES.values(), ids=FILES)
def test_deep_pictures_share_one_scale(file_of):
    peaks, grounds = [], set()
    for peak in (200, 260, 1018, 1117, 4000, 4300, 16000, 17000, 65000):
        values = (GREY / 255 * peak).astype(np.uint16)
        values[:8, :8] = 100
        image = decode(file_of(values), 224)
        peaks.append(image.getpixel((95, 63))[0])
        grounds.add(image.getpixel((2, 2)))
    assert peaks == [37, 40, 64, 66, 100, 103, 159, 163, 254]
    assert len(grounds) == 1


def test_a_file_that_states_its_scale_is_shown_on_it():
    dim = (GREY // 4).astype(np.uint16)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for content in (
        tiff(dim * 256, iccprofile=profile),
        saved(Image.fromarray(dim * 256), "PNG", icc_profile=profile),
        imagecodecs.jpegxl_encode(dim * 256, lossless=True),
        imagecodecs.jpeg2k_encode(dim * 16, bitspersample=12),
        tiff(dim * 16, bitspersample=12),
        b"P5 96 64 1023\n" + (dim * 4).astype(">u2").tobytes(),
    ):
        assert distance(content, GREY // 4) < 1


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", ">i2", ">u4", "<f4", ">f4", ">f8"])
@pytest.mark.parametrize("layout", [{}, {"compression": "zlib"}, {"tile": (32, 32)}])
def test_tiffs_of_every_depth_order_and_layout(dtype, layout):
    options = {"byteorder": np.dtype(dtype).str[0].replace("|", "<"), **layout}
    values = (RGB if dtype == "u1" else twelve_bits(RGB)).astype(dtype)
    grey, rgb = (one if dtype == "u1" else shown(one) for one in (GREY, RGB))
    planes = np.moveaxis(values, 2, 0)
    assert distance(tiff(values[..., 0], **options), grey) < 1
    assert distance(tiff(values, photometric="rgb", **options), rgb) < 1
    assert distance(tiff(planes, photometric="rgb", planarconfig="separate", **options), rgb) < 1


def test_a_deep_tiff_is_inverted_only_if_it_says_so():
    content = tiff(widened(GREY), photometric="miniswhite")
    assert distance(content, 255 - GREY) < 1
    assert distance(content.replace(b"\x06\x01\x03\0", b"\x07\x01\x03\0", 1), GREY) < 1


def test_a_deep_tiff_keeps_its_orientation_and_transparency():
    turned = tiff(np.rot90(twelve_bits(RGB)), photometric="rgb", extratags=[(274, "H", 1, 6)])
    assert distance(turned, shown(RGB)) < 1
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
        magic + b"\n# made here\n96 64\n65535\n" + deep.astype(">u2").tobytes(),
    ):
        assert distance(content, shown(values)) < 1
    boxed = imagecodecs.jpegxl_encode(values.copy(), lossless=True, usecontainer=True)
    assert distance(boxed, values) < 1


def test_a_jpeg_xl_past_the_limit_is_refused_from_its_header():
    height, square = (50_000 - 1) << 3 | 2 << 1, 1 << 21
    with pytest.raises(UnreadableImage, match="megapixels"):
        decode(b"\xff\x0a" + (height | square).to_bytes(10, "little"), 224)


NOISE = np.random.default_rng(0).integers(0, 6, GREY.shape, np.uint8)
LEFT = np.arange(96) < 48


@pytest.mark.parametrize(
    "kind", [{"imagej": True}, {"ome": True}, {}], ids=["ImageJ", "OME", "plain"]
)
@pytest.mark.parametrize("deepen", [np.asarray, widened], ids=["8", "16"])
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
    stains = np.stack([twelve_bits(GREY) * 16, twelve_bits(RGB[..., 1])])
    content = tiff(stains, imagej=True, metadata=metadata)
    assert distance(content, np.dstack([EMPTY, shown(RGB[..., 1]), on_the_curve(GREY, 65520)])) < 1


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
