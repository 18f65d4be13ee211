"""RAW files, clips, and when they were taken."""

import io
import struct
from datetime import datetime

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter

from handful.core.images.capture import capture_time
from handful.core.images.clips import best_frame
from handful.core.images.decoding import decode
from handful.core.images.finding import find_images
from handful.core.images.formats import UnreadableImage
from tests.support.pictures import gap, ramp, saved
from tests.support.trees import names, write

CLEAN = ramp().resize((384, 256))
SCENE = Image.fromarray(np.random.default_rng(0).integers(40, 160, (12, 16, 3), np.uint8)).resize(
    (160, 120), Image.Resampling.BICUBIC
)


def dng(preview, orientation=1):
    """The sensor saw `CLEAN`, whatever the preview shows."""
    linear = ((np.asarray(CLEAN) / 255 + 0.055) / 1.055) ** 2.4 * 65535
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, orientation)]
    tags += [(50728, "2I", 3, (1,) * 6), (36867, "s", 0, "2024:05:01 06:07:08")]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (274, "H", 1, orientation)]
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as file:
        options = {"compression": "jpeg", "rowsperstrip": preview.height, "subfiletype": 1}
        file.write(np.asarray(preview), subifds=1, extratags=tags, metadata=None, **options)
        file.write(mosaic.astype(np.uint16), photometric="cfa", extratags=pattern, metadata=None)
    return buffer.getvalue()


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_raw_file_shows_its_preview_unless_that_is_small(orientation):
    def upright(image):
        return image.rotate(-90 if orientation == 6 else 0, expand=True)

    preview = SCENE.resize(CLEAN.size)
    assert gap(decode(dng(preview, orientation), 224), upright(preview)) < 3
    assert gap(decode(dng(SCENE, orientation), 224), upright(CLEAN)) < 8


def clip(path, frames):
    codec = {".avi": "MJPG", ".mpg": "PIM1"}.get(path.suffix, "mp4v")
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, SCENE.size)
    for frame in frames:
        writer.write(np.asarray(frame)[..., ::-1].copy())
    writer.release()
    return path.read_bytes()


def visited(width):
    frame = SCENE.copy()
    frame.paste((230, 200, 40), (0, 50, width, 80))
    return frame


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".avi", ".mkv", ".mpg", ".mts"])
def test_a_clip_is_the_frame_in_which_most_has_entered(tmp_path, suffix):
    exposure = [SCENE.point(lambda value, gain=gain: value * gain) for gain in (0, 0.5, 1.5)]
    frames = [*exposure, *[SCENE] * 10, visited(15), visited(40), visited(15), *[SCENE] * 5]
    content = clip(tmp_path / f"clip{suffix}", frames)
    assert names(find_images([tmp_path])) == [f"clip{suffix}"]
    assert min(decode(content, 224).getpixel((30, 65))[:2]) > 180


def test_a_long_clip_is_searched_from_end_to_end(tmp_path):
    content = clip(tmp_path / "long.mp4", [SCENE] * 1400 + [visited(40)] * 100 + [SCENE] * 100)
    image, seconds = best_frame(content)
    assert gap(image, visited(40)) < 4
    assert 56 <= seconds < 60


def retimed(content, *runs):
    """An MP4 of one rate, with runs of `(frames, seconds for each)` in its place."""
    scale = struct.unpack_from(">I", content, content.rindex(b"mdhd") + 16)[0]
    table = b"".join(struct.pack(">II", count, round(each * scale)) for count, each in runs)
    at = content.rindex(b"stts") + 8
    changed = bytearray(content[:at] + struct.pack(">I", len(runs)) + table + content[at + 12 :])
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        at = content.rindex(name) - 4
        struct.pack_into(">I", changed, at, int.from_bytes(content[at : at + 4]) + len(table) - 8)
    return bytes(changed)


@pytest.mark.parametrize(
    "runs",
    [[(2800, 0.02), (200, 0.32)], [(200, 0.32), (2800, 0.02)]],
    ids=["slowing", "quickening"],
)
def test_a_clip_of_varying_rate_is_searched_by_time(tmp_path, runs):
    starts = np.cumsum([0, *np.repeat([each for _, each in runs], [count for count, _ in runs])])
    frames = [visited(40) if 104 <= start < 110 else SCENE for start in starts[:-1]]
    image, seconds = best_frame(retimed(clip(tmp_path / "clip.mp4", frames), *runs))
    assert gap(image, visited(40)) < 4
    assert 104 <= seconds < 110


def test_a_moving_camera_gives_its_sharpest_frame_and_a_blank_clip_its_picture(tmp_path):
    frames = [SCENE.rotate(30 * step) for step in range(9)]
    blurred = [frame.filter(ImageFilter.GaussianBlur(5)) for frame in frames]
    content = clip(tmp_path / "pan.avi", [*blurred[:6], frames[6], *blurred[7:]])
    assert gap(decode(content, 224), frames[6]) < 4
    black = Image.new("RGB", SCENE.size)
    assert gap(decode(clip(tmp_path / "dark.avi", [black] * 6 + [SCENE, black]), 224), SCENE) < 4
    noise = [*np.random.default_rng(0).integers(0, 256, (6, 120, 160, 3), np.uint8)]
    assert gap(decode(clip(tmp_path / "noise.avi", [*noise, SCENE]), 224), SCENE) < 4


def test_damaged_camera_files_name_their_cause(tmp_path):
    content = clip(tmp_path / "clip.mp4", [SCENE] * 5)
    with pytest.raises(UnreadableImage, match="video is damaged"):
        decode(content[:-900], 224)
    with pytest.raises(UnreadableImage, match="RAW file is damaged"):
        decode(b"FUJIFILMCCD-RAW " + bytes(500), 224)
    write(tmp_path / "song.m4a", content)
    assert names(find_images([tmp_path])) == ["clip.mp4"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF"])
def test_the_capture_time_is_the_cameras(kind):
    exif = Image.Exif()
    exif[0x0132] = "2025:01:01 00:00:00"
    assert capture_time(saved(CLEAN, kind, exif=exif.tobytes())) is None
    exif.get_ifd(0x8769).update({0x9003: "2024:05:01 06:07:08", 0x9291: "25"})
    taken = capture_time(saved(CLEAN, kind, exif=exif.tobytes()))
    assert taken == datetime(2024, 5, 1, 6, 7, 8, 250_000)


@pytest.mark.parametrize(
    "note",
    [
        b"\x01\xf1\x03\0".ljust(22, b"\0") + struct.pack("<6H", 7, 5, 10, 3, 16, 2020),
        b"RECONYXUF".ljust(59, b"\0") + struct.pack("<5BH", 7, 5, 10, 16, 3, 2020),
        b"RECONYXH2".ljust(62, b"\0") + struct.pack("<6H", 7, 5, 10, 16, 3, 2020),
    ],
    ids=["HyperFire", "UltraFire", "HyperFire 2"],
)
def test_reconyx_keeps_its_time_in_a_maker_note(note):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x927C] = note
    assert capture_time(saved(CLEAN, "JPEG", exif=exif)) == datetime(2020, 3, 16, 10, 5, 7)


@pytest.mark.parametrize(
    "text",
    [b"Thu May  9 01:10:38 2019\n", b"THU MAY 09 01:10:38 2019", b"2019-05-09  01:10:38"],
)
def test_an_avi_spells_its_time_out(tmp_path, text):
    content = clip(tmp_path / "clip.avi", [SCENE] * 2)
    assert capture_time(content) is None
    chunk = b"IDIT" + struct.pack("<I", 26) + text.ljust(26, b"\0")
    assert capture_time(content[:12] + chunk + content[12:]) == datetime(2019, 5, 9, 1, 10, 38)


def test_raw_files_and_clips_have_capture_times_too(tmp_path):
    taken = datetime(2024, 5, 1, 6, 7, 8)
    assert capture_time(dng(SCENE)) == taken
    content = clip(tmp_path / "clip.mp4", [SCENE] * 2)
    assert capture_time(content) is None
    at = content.index(b"mvhd") + 8
    seconds = struct.pack(">I", int((taken - datetime(1904, 1, 1)).total_seconds()))
    assert capture_time(content[:at] + seconds + content[at + 4 :]) == taken
