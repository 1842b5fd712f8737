import json

import pytest

from capvet.folders.location import Location
from capvet.folders.manifest import Fingerprint, Manifest
from capvet.schemas.errors import InputError, MissingExtraError, require_extra


def test_a_file_appears_whole_or_not_at_all(tmp_path):
    file = Location.of(tmp_path / "a+b #1" / "rows")
    file.write_bytes(b"old")
    with pytest.raises(OSError, match="full"), file.create() as stream:
        stream.write(b"ne")
        raise OSError("full")
    assert file.read_bytes() == b"old"
    assert file.parent.children() == [file]


def test_a_location_outlives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    place = Location.of("out")
    assert str(place) == "out"
    monkeypatch.chdir(tmp_path.parent)
    assert place == Location.of(tmp_path / "out")


def test_urls_are_not_fetched():
    with pytest.raises(InputError, match="does not fetch URLs"):
        Location.of("http://127.0.0.1/captions.csv").exists()


def test_a_path_that_is_not_unicode_is_refused():
    with pytest.raises(InputError, match=r"is not UTF-8\. Rename it"):
        Location.of("caf\udce9.csv")


def test_a_manifest_comes_back_as_written(tmp_path):
    manifest = Manifest("pairs", {"seed": 1}, (Fingerprint("a.csv", 3, "ff"),), "1", 3, 2, 1)
    manifest.write(Location.of(tmp_path))
    assert Manifest.load(Location.of(tmp_path), "pairs") == manifest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is damaged"),
        ("[]", "is damaged"),
        (json.dumps({"format_version": 1, "kind": "soup"}), "is damaged"),
        (json.dumps({"format_version": 99}), "format version 99.*Upgrade capvet"),
        (json.dumps({"format_version": 1, "kind": "labels"}), "Give a scores folder"),
    ],
)
def test_a_manifest_that_cannot_be_used(tmp_path, text, message):
    (tmp_path / "_manifest.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Manifest.load(Location.of(tmp_path), "scores")


def test_a_missing_extra_comes_with_its_install_command(monkeypatch):
    monkeypatch.setattr("capvet.schemas.errors.find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[dask\]'"):
        require_extra("dask", "--runner dask")
