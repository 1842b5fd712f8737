"""RapidOCR itself, on signs that are drawn here."""

import io
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw, ImageFont

from capvet.models.backends.backend import Backend
from capvet.models.cache import ResultCache
from capvet.models.details.calibration import DetailCalibration
from capvet.models.details.checker import DetailChecker
from capvet.models.details.sources.ocr import load_ocr
from capvet.models.pretrained.ppocr import reader
from capvet.models.validators.base import Pair, Verdict
from capvet.schemas.errors import has_extra

pytestmark = pytest.mark.skipif(not has_extra("ocr"), reason="needs the ocr extra")


def picture(size=(400, 300), text="NO\nMOTORCYCLES", turn=None):
    """A JPEG with the text in its lower right quarter, once it is upright."""
    image, exif, file = Image.new("RGB", size, "white"), Image.Exif(), io.BytesIO()
    font = ImageFont.load_default(max(size[0] // 18, 1))
    ImageDraw.Draw(image).text((0.55 * size[0], 0.6 * size[1]), text, "black", font)
    if turn:
        image, exif[0x0112] = image.transpose(turn), 6
    image.save(file, "JPEG", exif=exif)
    return file.getvalue()


@pytest.fixture
def text_reader(tmp_path):
    return reader.TextReader(ResultCache(tmp_path / "cache", 10**8))


@pytest.mark.parametrize(
    "image",
    [picture(), picture((3600, 1200)), picture(turn=Image.Transpose.ROTATE_90)],
    ids=["small", "large", "turned"],
)
def test_true_words_are_borne_out_and_false_ones_doubted_where_they_stand(
    image, tmp_path, monkeypatch
):
    monkeypatch.setenv("CAPVET_CACHE", str(tmp_path))
    validator = SimpleNamespace(judge=lambda pairs: [Verdict(0.9) for _ in pairs])
    checker = DetailChecker(validator, [load_ocr(Backend())], DetailCalibration("", sources=()))
    captions = ["A sign reading No Motorcycles.", 'A sign that says "No Parking".']
    [true], [false] = (v.match_claims for v in checker.judge([Pair(image, c) for c in captions]))
    assert (true.probability > 0.9, true.seen) == (True, None)
    assert (false.probability < 0.2, false.seen) == (True, "NO MOTORCYCLES")
    left, top, right, bottom = true.box
    assert 0.5 < left < 0.56 < 0.85 < right <= 1
    assert 0.55 < top < 0.66 < 0.72 < bottom <= 1
    assert checker.identity["ocr"].startswith("rapidocr 3.")


@pytest.mark.parametrize("size", [(1, 1), (5000, 2), (2, 5000)])
def test_a_picture_of_any_shape_can_be_read(text_reader, size):
    assert text_reader.read(picture(size, "")) == []


def test_a_reading_is_cached(text_reader, monkeypatch):
    first = text_reader.read(picture())
    monkeypatch.setattr(reader, "_engine", None)
    assert text_reader.read(picture()) == first != []


WATCHED = """
import json, sys, psutil
sockets = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda event, _: event in watched and sockets.append(event))
from capvet.models.details.sources.ocr import load_ocr
from capvet.models.cache import ResultCache
from capvet.models.pretrained.ppocr.reader import TextReader
load_ocr(None)
early = "rapidocr" in sys.modules or "cv2" in sys.modules
import onnxruntime
threads = psutil.Process().num_threads()
reader = TextReader(ResultCache.from_environment())
lines = [len(reader.read(open(file, "rb").read())) for file in sys.argv[1:]]
print(json.dumps([early, lines, sockets, psutil.Process().num_threads() - threads]))
"""


def test_it_is_loaded_late_and_says_nothing_opens_no_socket_and_keeps_to_one_thread(tmp_path):
    files = [tmp_path / "sign.jpg", tmp_path / "blank.jpg"]
    files[0].write_bytes(picture())
    files[1].write_bytes(picture(text=""))
    environment = {**os.environ, "CAPVET_CACHE": str(tmp_path), "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, *files], env=environment, capture_output=True, text=True
    )
    assert done.stderr == ""
    assert json.loads(done.stdout) == [False, [2, 0], [], 0]
