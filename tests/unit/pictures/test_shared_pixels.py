import io
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.fft import dctn

from capvet.pictures import Picture, decode
from capvet.pictures.facts import hashes_of


def encoded(size, format="JPEG", orientation=1, **options):
    """Smooth patches of colour."""
    patches = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(patches).resize(size).save(file, format, exif=exif, **options)
    return file.getvalue()


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
@pytest.mark.parametrize(
    ("size", "shared"),
    [((640, 480), (640, 480)), ((1400, 959), (1400, 959)), ((1601, 1200), (801, 600))],
)
def test_a_picture_is_halved_while_480_pixels_are_left(format, size, shared):
    picture = Picture(data := encoded(size, format))
    assert (picture, picture.size, picture.pixels.size) == (data, size, shared)
    assert shared != size or picture.pixels.tobytes() == decode(data)[1].tobytes()


@settings(max_examples=10)
@given(st.integers(900, 2100), st.integers(900, 2100), st.integers(1, 8), st.booleans())
def test_reduced_pixels_show_what_the_whole_ones_do(width, height, orientation, progressive):
    data = encoded((width, height), orientation=orientation, progressive=progressive)
    picture, whole = Picture(data), decode(data)[1]
    assert picture.size == whole.size
    assert 480 <= min(picture.pixels.size) <= 960
    one, other = (np.asarray(each.resize((32, 32)), int) for each in (picture.pixels, whole))
    assert np.abs(one - other).max() <= 4


@pytest.mark.parametrize("progressive", [False, True])
def test_a_large_jpeg_that_is_cut_short_is_unreadable(progressive):
    data = encoded((1600, 1200), progressive=progressive)
    assert {Picture(data[:end]).status for end in (300, len(data) // 2, -100)} == {"unreadable"}
    with pytest.raises(ValueError, match="it is unreadable"):
        _ = Picture(data[:300]).pixels


def test_more_pixels_are_decoded_only_for_who_needs_them():
    large, small = Picture(encoded((4000, 2000))), Picture(encoded((640, 480)))
    assert [large.at_least(side).width for side in (1000, 1024, 9000)] == [1000, 2000, 4000]
    assert large.at_least(1000) is large.pixels
    assert small.at_least(1024) is small.pixels


def test_threads_decode_in_silence_and_leave_the_warning_filters_as_they_were(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 200_000)
    data = encoded((640, 480))
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(8) as pool:
        before = list(warnings.filters)
        assert set(pool.map(lambda _: Picture(data).status, range(64))) == {"ok"}
        assert warnings.filters == before


def test_a_hash_is_the_phash_of_scipys_cosine_transform():
    noise = np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8)
    slowest = dctn(noise.astype(float))[:8, :8]
    found, _ = hashes_of(Image.fromarray(noise).convert("RGB"))
    assert found.to_bytes(8, signed=True) == np.packbits(slowest > np.median(slowest)).tobytes()
