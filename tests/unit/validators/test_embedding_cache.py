import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.models.cache import ResultCache, keeping_all
from capvet.schemas.errors import InputError


class Computer:
    """Makes 50 kB for any key but ``bad``, and notes each call."""

    def __init__(self):
        self.calls = []

    def __call__(self, keys):
        self.calls.append(list(keys))
        return {key: key.ljust(50_000) for key in keys if key != b"bad"}


@pytest.fixture
def cache(tmp_path):
    return ResultCache(tmp_path / "new" / "cache.sqlite", 300_000)


def test_missing_keys_are_computed_in_batches_and_only_once(cache):
    compute = Computer()
    first = cache.fetch([b"a", b"b", b"a", b"bad", b"c"], compute, batch=2)
    assert first.keys() == {b"a", b"b", b"c"}
    assert cache.fetch([b"c", b"d", b"a", b"b"], compute, batch=2).items() >= first.items()
    assert compute.calls == [[b"a", b"b"], [b"bad", b"c"], [b"d"]]


def test_the_file_keeps_to_its_limit_by_dropping_what_was_unused_longest(cache):
    compute = Computer()
    for number in range(12):
        cache.fetch([b"favourite", b"%d" % number], compute, batch=1)
        assert cache.file.stat().st_size <= cache.limit
    assert compute.calls.count([b"favourite"]) == 1
    compute.calls.clear()
    cache.fetch([b"11", b"0"], compute, batch=1)
    assert compute.calls == [[b"0"]]


@given(
    st.lists(st.binary(max_size=1), max_size=8), st.sampled_from([0, 150_000]), st.integers(1, 4)
)
def test_every_value_comes_back_however_small_the_cache(tmp_path_factory, keys, limit, batch):
    cache, compute = ResultCache(tmp_path_factory.mktemp("c") / "c", limit), Computer()
    assert cache.fetch(keys, compute, batch) == Computer()(keys)
    assert sum(map(len, compute.calls)) == len(set(keys))


def test_only_the_first_bulky_values_are_kept_unless_all_are_asked_for(cache, monkeypatch):
    monkeypatch.setattr("capvet.models.cache.BULKY_BYTES", 120_000)
    keys = [b"a", b"b", b"c", b"d"]
    assert cache.fetch(keys, Computer(), 1, bulky=True) == Computer()(keys)
    cache.fetch([b"small"], Computer(), 1)
    assert cache.read([*keys, b"small"]).keys() == {b"a", b"b", b"small"}
    with keeping_all():
        cache.fetch(keys, Computer(), 1, bulky=True)
    assert cache.read(keys) == Computer()(keys)


def test_more_keys_than_one_statement_takes(tmp_path):
    cache, keys = ResultCache(tmp_path / "cache", 10**7), [b"%d" % n for n in range(1000)]
    values = {key: key * 3 for key in keys}
    assert cache.fetch(keys, lambda some: {key: values[key] for key in some}, 700) == values
    assert cache.read(keys) == values


def test_a_key_that_another_is_computing_is_waited_for(cache):
    started, second_is_at_work, second = threading.Event(), threading.Event(), Computer()

    def slowly(keys):
        started.set()
        assert second_is_at_work.wait(60)
        return {b"shared": b"from the first"}

    def meanwhile(keys):
        second_is_at_work.set()
        return second(keys)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(cache.fetch, [b"shared"], slowly, 4)
        assert started.wait(60)
        assert cache.fetch([b"shared", b"own"], meanwhile, 4)[b"shared"] == b"from the first"
        first.result()
    assert second.calls == [[b"own"]]


def test_a_failure_or_a_killed_process_blocks_nobody(cache):
    with pytest.raises(ZeroDivisionError, match="by zero"):
        cache.fetch([b"a"], lambda keys: 1 / 0, 1)
    dies = (
        "import os, pathlib, sys; from capvet.models.cache import ResultCache as Cache;"
        "Cache(pathlib.Path(sys.argv[1]), 10**6).fetch([b'b'], lambda keys: os._exit(9), 1)"
    )
    assert subprocess.run([sys.executable, "-c", dies, cache.file], check=False).returncode == 9
    assert cache.fetch([b"a", b"b"], Computer(), 2).keys() == {b"a", b"b"}


def test_a_damaged_value_alone_is_computed_again(cache):
    whole = cache.fetch([b"a", b"b"], Computer(), 2)
    cache.file.write_bytes(cache.file.read_bytes().replace(b" " * 64, bytes(64), 1))
    compute = Computer()
    for _ in range(2):
        assert cache.fetch([b"a", b"b"], compute, 2) == whole
    assert compute.calls in ([[b"a"]], [[b"b"]])


@pytest.mark.parametrize("length", [1, 16, 512, 4096])
def test_no_zeroed_bytes_change_a_value(tmp_path, length):
    def compute(keys):
        return {key: key * 600 for key in keys}

    cache, keys = ResultCache(tmp_path / "cache", 70_000), [b"key %d" % n for n in range(16)]
    cache.fetch(keys[:8], compute, 8)
    whole = cache.file.read_bytes()
    used = [at for at, byte in enumerate(whole) if byte]
    structure = [at for at in used if whole[at] not in b"key 0123456789"]
    for start in random.Random(length).sample(structure, 15) + used[:: len(used) // 5]:
        cache.file.write_bytes(whole[:start] + bytes(length) + whole[start + length :])
        assert cache.fetch(keys, compute, 8) == compute(keys)


def test_a_file_that_is_no_database_is_replaced(cache, caplog):
    cache.file.parent.mkdir()
    cache.file.write_bytes(os.urandom(5000))
    compute = Computer()
    for _ in range(2):
        assert cache.fetch([b"a"], compute, 1) == Computer()([b"a"])
    assert compute.calls == [[b"a"]]
    assert "is damaged" in caplog.text


def test_a_place_that_cannot_be_used_is_named(cache):
    cache.file.mkdir(parents=True)
    with pytest.raises(InputError, match=r"cannot be used .* or set CAPVET_CACHE"):
        cache.fetch([b"a"], Computer(), 1)


def test_the_environment_places_and_sizes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPVET_CACHE", str(tmp_path))
    monkeypatch.setenv("CAPVET_CACHE_GB", "0.5")
    assert ResultCache.from_environment() == ResultCache(tmp_path / "embeddings.sqlite", 5e8)


@pytest.mark.parametrize("size", ["10GB", "-1", "nan", "inf"])
def test_a_bad_size(monkeypatch, size):
    monkeypatch.setenv("CAPVET_CACHE_GB", size)
    with pytest.raises(InputError, match="Give a number of gigabytes"):
        ResultCache.from_environment()
