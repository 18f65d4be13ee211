import io
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from handful.core.images.decoding import decode, reduced_copy, thumbnail
from handful.core.images.finding import find_images
from handful.core.images.sources import UnreadableImage, source_of
from tests.support.data import CHECKOUT
from tests.support.pictures import gap, on_the_curve, ramp, saved


@pytest.fixture
def clean():
    return ramp()


def png(width, height, depth, colour, rows):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + row for row in rows), 1)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "L", {}),
        ("PNG", "P", {}),
        ("PNG", "LA", {}),
        ("PNG", "1", {}),
        ("TIFF", "RGBA", {"compression": "tiff_lzw"}),
        *[(kind, "RGB", {}) for kind in ("WEBP", "AVIF", "HEIF", "BMP", "JPEG2000", "PPM")],
        ("GIF", "P", {}),
    ],
)
def test_every_format_gives_its_picture(clean, kind, mode, options):
    image = clean.convert(mode)
    assert gap(decode(saved(image, kind, **options), 224), image) < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(clean, kind, orientation):
    tagged = clean.copy()
    tagged.getexif()[0x0112] = orientation
    content = saved(clean, kind, exif=tagged.getexif().tobytes())
    assert gap(decode(content, 224), ImageOps.exif_transpose(tagged)) < 3


def test_damaged_metadata_does_not_cost_the_picture(clean):
    assert gap(decode(saved(clean, "PNG", exif=b"Exif\0\0junk", icc_profile=b"x"), 224), clean) == 0


def test_decoders_remarks_stay_off_the_terminal(clean, tmp_path):
    cut_short = b"Exif\0\0II*\0\x08\0\0\0\x05\0\x0f\x01"
    (tmp_path / "1.jpg").write_bytes(saved(clean, "JPEG", exif=cut_short))
    script = """
import main, sys
from handful.core.images.capture import capture_time
from handful.core.images.decoding import decode
content = open(sys.argv[1], "rb").read()
print(capture_time(content), decode(content, 224).size)
"""
    command = [sys.executable, "-c", script, tmp_path / "1.jpg"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == ("None (96, 64)", "")


def test_a_colour_profile_is_honoured():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    content = saved(Image.new("RGB", (8, 8), "red"), "PNG", icc_profile=swapped)
    assert gap(decode(content, 224), Image.new("RGB", (8, 8), "blue")) < 2


@pytest.mark.parametrize(("ink", "ground"), [((0, 0, 0), 255), ((255, 255, 255), 0)])
def test_a_logo_shows_against_its_transparency(ink, ground):
    logo = Image.new("RGBA", (20, 20), (*ink, 0))
    logo.paste((*ink, 255), (5, 5, 15, 15))
    image = decode(saved(logo, "PNG"), 224)
    assert (image.getpixel((0, 0)), image.getpixel((10, 10))) == ((ground,) * 3, ink)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("uint16", 0, 65535),
        *[("float32", *ends) for ends in ((0, 1), (0, 20), (0, 1e-5), (-3, 3), (0, 1e9))],
        ("int32", -1000, 3000),
    ],
)
def test_deep_grey_matches_its_8_bit_copy(clean, dtype, black, white):
    grey = clean.getchannel("R")
    values = (black + np.asarray(grey) * ((white - black) / 255)).astype(dtype)
    assert gap(decode(saved(Image.fromarray(values), "TIFF"), 224), grey) < 1


@pytest.mark.parametrize(
    ("dtype", "white", "bands", "options"),
    [
        ("float32", 1, "RGB", {}),
        ("float64", 1, "RGB", {"compression": "lzw", "predictor": True}),
        ("uint16", 65535, "RGB", {}),
        ("uint16", 65535, "RGB", {"compression": "zlib", "byteorder": ">"}),
        ("float64", 1, "R", {}),
        ("uint32", 2**32 - 1, "R", {}),
    ],
)
def test_scientific_tiffs_match_their_8_bit_copies(clean, dtype, white, bands, options):
    image, buffer = clean if bands == "RGB" else clean.getchannel(bands), io.BytesIO()
    values = (np.asarray(image) * (white / 255)).astype(dtype)
    tifffile.imwrite(buffer, values, photometric="rgb" if bands == "RGB" else None, **options)
    assert gap(decode(buffer.getvalue(), 224), image) < 1


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_but_not_much_of_its_picture(real_data, progressive):
    photo = decode((real_data("formats") / "mixed" / "sugarshack.mpo").read_bytes(), 480)
    content = saved(photo, "JPEG", progressive=progressive)
    assert decode(content[:-2], 224) == decode(content, 224)
    for share in (0.995, 0.99):
        assert gap(decode(content[: int(share * len(content))], 480), photo) < 8
    for length in range(1000, len(content) // 2, 997):
        with pytest.raises(UnreadableImage, match="cut short"):
            decode(content[:length], 480)


def test_missing_values_and_a_hot_pixel_do_not_set_the_range():
    values = np.full((200, 200), 2048, np.float32)
    values[0, :3] = np.nan, np.inf, 1e9
    assert decode(saved(Image.fromarray(values), "TIFF"), 224).getpixel((9, 9)) == (80,) * 3


@pytest.mark.parametrize("white", [1023, 4095, 65000])
def test_deep_colour_keeps_its_hues(clean, white):
    values = (np.asarray(clean) / 255 * white).round().astype(">u2")
    content = png(96, 64, 16, 2, [row.tobytes() for row in values])
    assert gap(decode(content, 224), on_the_curve(clean, white)) < 1


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG", "WEBP", "MPO"])
def test_the_first_page_is_used(kind):
    red, blue = (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue"))
    assert gap(decode(saved(red, kind, save_all=True, append_images=[blue]), 224), red) < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("size", [(1, 1), (20_000, 100), (2400, 1800)])
def test_reduction_keeps_the_whole_picture_and_enough_pixels(kind, size):
    original = Image.new("RGB", size, "black")
    original.paste("white", (size[0] - 1 - size[0] // 50, 0, *size))
    image = decode(saved(original, kind), 224)
    assert min(*size, 224) <= min(image.size) < 4 * 224
    assert image.getpixel((image.width - 1, 0))[0] > 240
    assert max(decode(thumbnail(image), 224).size) <= 192


def test_copies_carry_no_metadata(clean):
    exif = Image.Exif()
    exif[0x013B] = "Secret"
    image = decode(saved(clean, "JPEG", exif=exif, comment="Secret"), 224)
    assert b"Secret" not in reduced_copy(image) + thumbnail(image)
    assert gap(decode(reduced_copy(image), 224), image) < 1


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "RGBA", "CMYK", "YCbCr"])
def test_a_pillow_image_goes_through_the_same_decoder(clean, mode):
    image = clean.convert(mode)
    assert gap(decode(source_of(image).read(), 224), image) == 0


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_files_name_their_cause(clean):
    causes = {
        b"": "empty",
        b"<html>404</html>": "not a picture",
        saved(clean, "JPEG")[:-500]: "JPEG file is damaged",
        saved(clean, "PNG")[:100]: "PNG file is damaged",
        saved(clean, "HEIF")[:-100]: "HEIF file is damaged",
        png(20_000, 20_000, 8, 2, []): "300 megapixels",
        png(90_000, 90_000, 8, 2, []): "300 megapixels",
        png(1, 250_000_000, 8, 2, []): "pixels a side",
    }
    for content, cause in causes.items():
        with pytest.raises(UnreadableImage, match=cause):
            decode(content, 224)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_limits_hold_under_a_memory_cap(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "1-phone.jpg")
    (tmp_path / "2-wide.png").write_bytes(png(30_000, 30_000, 8, 2, []))
    with (tmp_path / "3-long.tif").open("wb") as sparse:
        sparse.truncate(3 * 10**9)
    script = """
import main, resource, sys
from handful.core.images.decoding import UnreadableImage, decode
from handful.core.images.finding import find_images
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100 * 10**6,) * 2)
for source in find_images(sys.argv[1:]):
    try:
        print(decode(source.read(), 224).getpixel((0, 0)))
    except UnreadableImage as error:
        print(error)
"""
    command = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True)
    phone, wide, long = done.stdout.splitlines()
    assert (phone, done.stderr) == ("(90, 90, 90)", "")
    assert "300 megapixels" in wide
    assert "limit is 1 GB" in long


def test_real_files_load_from_several_threads(real_data):
    sources = find_images([real_data("formats")])
    with ThreadPoolExecutor(4) as pool:
        decoded = pool.map(lambda source: decode(source.read(), 224), sources)
    images = {
        s.path.replace("\\", "/").rsplit("/")[-1]: i for s, i in zip(sources, decoded, strict=True)
    }
    assert len(images) == 40
    assert all(4 < np.asarray(image).mean() < 245 for image in images.values())
    for number in range(9):
        assert gap(images[f"Landscape_{number}.jpg"], images["Landscape_1.jpg"]) < 3
    assert gap(images["hopper_orientation_6.webp"], images["hopper.png"]) < 8
    assert gap(images["16bit.MM.cropped.tif"], images["16bit.cropped.tif"]) == 0
    assert images["arrow.heic"].height > images["arrow.heic"].width
