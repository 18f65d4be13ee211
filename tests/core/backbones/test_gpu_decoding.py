"""The GPU's way with JPEGs against Pillow's. The same code runs on the CPU where there is none."""

import io
from contextlib import closing

import numpy as np
import pytest
import torch
import torchvision.io
from PIL import ExifTags, Image, ImageCms

from handful.core.backbones import reading
from handful.core.backbones.reading import Order, Reader, decoded_side, pixels_of
from handful.core.backbones.runtimes import gpu_decoding
from handful.core.backbones.runtimes.gpu_decoding import GpuDecoder, tried_decoder
from handful.core.images.decoding import decode
from handful.core.images.plain_jpegs import plain_jpeg
from handful.core.images.sources import Source

pytestmark = pytest.mark.filterwarnings("ignore:The image decoding:DeprecationWarning")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

SIDE, CPU = 224, torch.device("cpu")


def jpeg(size=(300, 200), mode="RGB", orientation=1, seed=0, **options):
    patches = np.random.default_rng(seed).integers(40, 216, (30, 40, 3), np.uint8)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image = Image.fromarray(patches).resize(size).convert(mode)
    image.save(file := io.BytesIO(), "JPEG", quality=90, exif=exif, **options)
    return file.getvalue()


def errors(decoder, contents):
    """The mean difference from the usual pixels, in levels."""
    side = decoded_side(SIDE)
    found = decoder.pixels([plain_jpeg(one, side) for one in contents], SIDE)
    usual = [pixels_of(decode(one, side), SIDE).astype(int) for one in contents]
    return np.abs(np.subtract(found, usual)).mean(axis=(1, 2, 3))


def repeating_colours(files, mode, device):
    """Decodes 4:2:0 as nvJPEG does. At half scale libjpeg gives the colours as they are stored."""
    pictures = []
    for file in files:
        full, half = (Image.open(io.BytesIO(file.numpy())) for _ in range(2))
        full.draft("YCbCr", full.size)
        half.draft("YCbCr", (full.width // 2, full.height // 2))
        values = np.asarray(half).repeat(2, 0).repeat(2, 1)[: full.height, : full.width]
        values[..., 0] = np.asarray(full)[..., 0]
        image = Image.frombytes("YCbCr", full.size, values.tobytes()).convert("RGB")
        pictures.append(torch.tensor(np.asarray(image)).permute(2, 0, 1))
    return pictures


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_every_size_turn_and_sampling_gives_pillows_pixels(device):
    decoder = tried_decoder(torch.device(device))
    contents = [jpeg(orientation=turn, seed=turn) for turn in range(1, 9)]
    contents += [jpeg((33, 17)), jpeg(mode="L"), jpeg() + b"a maker's notes"]
    contents += [jpeg((301, 203), subsampling=kind) for kind in range(3)]
    large = [jpeg((701, 650)), jpeg((1400, 1301), subsampling=1), jpeg((2605, 2570), orientation=6)]
    assert [plain_jpeg(one, 320).layout.scale for one in large] == [2, 4, 8]
    assert errors(decoder, contents + large).max() < 0.8


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_pixels_do_not_depend_on_the_batch(device, monkeypatch):
    monkeypatch.setattr(gpu_decoding, "PIXELS_AT_ONCE", 200_000)
    decoder = tried_decoder(torch.device(device))
    jpegs = [plain_jpeg(jpeg((300 - seed % 2, 200), seed=seed), 320) for seed in range(7)]
    alone = [decoder.pixels([one], SIDE)[0] for one in jpegs]
    assert np.array_equal(decoder.pixels(jpegs, SIDE), alone)


def test_a_decoder_that_repeats_colours_is_made_up_for(monkeypatch):
    monkeypatch.setattr(torchvision.io, "decode_jpeg", repeating_colours)
    contents = [jpeg((151, 120), subsampling=2), jpeg((700, 650), subsampling=2)]
    assert errors(GpuDecoder(CPU, blends=False), contents)[0] > 2
    assert errors(tried_decoder(CPU), contents).max() < 1


def test_a_decoder_that_gives_other_pixels_or_none_is_not_used(monkeypatch):
    real = torchvision.io.decode_jpeg
    monkeypatch.setattr(torchvision.io, "decode_jpeg", lambda *it: [real(*it)[0].flip(0)])
    assert tried_decoder(CPU) is None
    monkeypatch.delattr(torchvision.io, "decode_jpeg")
    assert tried_decoder(CPU) is None


def test_files_that_need_more_are_left_to_pillow():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    other = srgb.replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    Image.new("RGB", (64, 64)).save(png := io.BytesIO(), "PNG")
    assert plain_jpeg(jpeg(icc_profile=srgb), 320)
    for content in (
        jpeg(icc_profile=other),
        jpeg(mode="CMYK"),
        jpeg(progressive=True),
        jpeg(keep_rgb=True, subsampling=0),
        jpeg((8, 300)),
        jpeg(comment=b"\xff\xd9")[:-100],
        jpeg()[:40],
        png.getvalue(),
        b"",
    ):
        assert plain_jpeg(content, 320) is None


@pytest.mark.parametrize("kind", ["JPEG", "MPO"])
def test_a_picture_ends_neither_with_its_thumbnail_nor_with_a_second_picture(kind):
    first, file = Image.open(io.BytesIO(jpeg())), io.BytesIO()
    more = {"save_all": True, "append_images": [first.rotate(180)]} if kind == "MPO" else {}
    first.save(file, kind, comment=jpeg((32, 32)), **more)
    assert errors(tried_decoder(CPU), [file.getvalue()])[0] < 0.8


def read(sources, in_processes=False, **order):
    with closing(Reader(Order(SIDE, **order), in_processes)) as reader:
        found, pixels = reader.read(sources)
    return found, [None if item.error else pixels[item.row].astype(int) for item in found]


@pytest.fixture
def sources(monkeypatch):
    monkeypatch.setattr(reading, "_gpu_decoder", lambda: tried_decoder(CPU))
    sound = jpeg((700, 650))
    at = sound.index(b"\xff\xda") + 5  # the scan names a component that there is not
    contents = sound, jpeg(mode="CMYK"), sound[:at] + b"\x09" + sound[at + 1 :], b"text", jpeg()
    return [Source(f"{index}.jpg", content) for index, content in enumerate(contents)]


def test_reading_gives_the_same_with_copies_in_processes_and_beside_a_damaged_file(sources):
    (usual, expected), (found, pixels) = read(sources), read(sources, on_gpu=True)
    assert [item.error for item in found] == [item.error for item in usual]
    assert [bool(item.error) for item in found] == [False, False, True, True, False]
    assert 0 < np.abs(pixels[0] - expected[0]).mean() < 0.8
    assert np.array_equal(pixels[1], expected[1])
    copied, with_copies = read(sources, on_gpu=True, thumbnails=True)
    assert copied[0].thumbnail == read(sources, thumbnails=True)[0][0].thumbnail
    for others in (with_copies, read(sources, True, on_gpu=True)[1]):
        assert all(map(np.array_equal, others, pixels))


def test_pillow_takes_over_when_the_gpu_fails(sources, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(reading, "_gpu_decoder", lambda: GpuDecoder(CPU, blends=False))
    monkeypatch.setattr(torchvision.io, "decode_jpeg", full)
    assert all(map(np.array_equal, read(sources, on_gpu=True)[1], read(sources)[1]))
