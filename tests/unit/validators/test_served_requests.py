"""Requests to a served model are concurrent, ordered for a prefix cache, cached, and stoppable."""

import signal
import subprocess
import threading
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capvet.models.served import pool, vision
from capvet.models.served.pool import fetch_answers
from capvet.models.validators import Pair, load_validator, validator_identity
from capvet.schemas.errors import ServiceError
from tests.support import background, files_in, wait_for

pytestmark = pytest.mark.usefixtures("pauses", "endpoint")


def keys(*sizes):
    return [[b"%d-%d" % (group, at) for at in range(size)] for group, size in enumerate(sizes)]


@settings(max_examples=25)
@given(st.lists(st.integers(0, 5), max_size=8), st.integers(1, 6))
def test_each_key_is_worked_on_once_and_none_before_its_groups_first_is_done(sizes, threads):
    groups, events = keys(*sizes), []

    def work(key):
        events.append(("start", key))
        threading.Event().wait(0.001)
        events.append(("end", key))

    pool._Pool(groups, work).run(threads)
    assert Counter(events) == {
        (e, key): 1 for own in groups for key in own for e in ("start", "end")
    }
    for first, *rest in filter(None, groups):
        assert all(events.index(("end", first)) < events.index(("start", key)) for key in rest)


@pytest.mark.parametrize("sizes", [(1,) * 6, (7,), (4, 4)])
def test_as_many_are_under_way_as_is_allowed_even_for_one_picture(monkeypatch, sizes):
    monkeypatch.setenv("CAPVET_REQUESTS", "3")
    together, threads = threading.Barrier(3, timeout=60), set()

    def ask(key):
        threads.add(threading.current_thread())
        if max(sizes) == 1 or not key.endswith(b"-0"):
            together.wait()
        return key

    assert len(fetch_answers(keys(*sizes), ask)) == sum(sizes)
    assert len(threads) == 3


def test_a_pictures_questions_go_together_and_it_is_encoded_once(endpoint, pictures, monkeypatch):
    monkeypatch.setenv("CAPVET_REQUESTS", "1")
    decoded, as_url = [], vision._as_url
    monkeypatch.setattr(vision, "_as_url", lambda image: decoded.append(image) or as_url(image))
    red, blue = ((pictures / f"{name}.png").read_bytes() for name in ("red", "blue"))
    pairs = [Pair(red, "red 1"), Pair(blue, "red 2"), Pair(red, "blue 3"), Pair(blue, "blue 4")]
    for _ in range(2):
        matches = [each.match for each in load_validator(endpoint.url).judge(pairs)]
        assert matches == pytest.approx([0.875, 0.125, 0.125, 0.875])
        assert [each.split('"')[1][-1] for each in endpoint.questions] == list("1324")
        assert decoded == [red, blue]


def test_an_error_stops_the_rest_and_keeps_the_answer_that_was_on_its_way(monkeypatch):
    monkeypatch.setenv("CAPVET_REQUESTS", "2")
    together, asked = threading.Barrier(2, timeout=60), []

    def ask(key):
        asked.append(key)
        together.wait()
        if key == b"0-0":
            raise ServiceError("down")
        assert pool.called_off.get().wait(60)
        return b"paid for"

    with pytest.raises(ServiceError, match="down"):
        fetch_answers(keys(*[5] * 20), ask)
    assert sorted(asked) == [b"0-0", b"1-0"]
    assert fetch_answers(keys(1, 1), lambda key: None) == {b"1-0": b"paid for"}


def test_an_error_ends_the_retries_of_other_requests(endpoint, pictures, monkeypatch):
    paused = threading.Event()
    monkeypatch.setattr(
        "capvet.retries.sleep", lambda _: paused.set() or pool.called_off.get().wait(60)
    )
    endpoint.script += [(429, {}, {}), lambda: paused.wait(60) and (401, {}, {})]
    pairs = [Pair((pictures / f"{name}.png").read_bytes(), name) for name in ("red", "blue")]
    with pytest.raises(ServiceError, match="answered 401"):
        load_validator(endpoint.url).judge(pairs)
    assert len(endpoint.questions) == 2


def test_ctrl_c_does_not_wait_for_a_silent_server(capvet_command, cli, endpoint, pictures):
    over = threading.Event()
    endpoint.says(Yes=0.9)
    endpoint.script.append(lambda: over.wait(120) and None)
    check = ("check", "A red box.", "--fast", "--image", pictures / "red.png")
    check += ("--validator", endpoint.url, "--details")
    with background([*capvet_command, *check], stderr=subprocess.PIPE) as process:
        wait_for(lambda: not endpoint.script, "the second request")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    over.set()
    cli(*check)
    assert endpoint.questions.count(endpoint.questions[0]) == 1


@pytest.fixture
def match(endpoint, pictures):
    def match(url=endpoint.url, picture="red.png", caption="A red box."):
        pair = Pair((pictures / picture).read_bytes(), caption)
        return load_validator(url).judge([pair])[0].match

    return match


@pytest.mark.parametrize(
    "failure",
    [
        (400, {"error": "content_filter"}, {}),
        (200, {"choices": []}, {}),
        (200, {"choices": [{"message": {"content": "Sorry"}}]}, {}),
    ],
)
def test_a_failure_is_not_cached(endpoint, match, failure):
    endpoint.script.append(failure)
    assert (match(), match()) == (None, pytest.approx(0.875))


@pytest.mark.parametrize("ending", ["", "#default"])
@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ({"root": "org/small"}, {"root": "org/large"}, False),
        ({"meta": {"n_params": 4, "size": 8}}, {"meta": {"n_params": 4, "size": 4}}, False),
        ({"meta": {"size": 8, "n_ctx": 1}}, {"meta": {"size": 8, "n_ctx": 2}, "created": 2}, True),
        ({"meta": "odd"}, {"root": "default"}, True),
    ],
)
def test_two_models_under_one_name(endpoint, match, ending, first, second, is_same):
    endpoint.models, endpoint.described, url = ["default"], first, endpoint.url + ending
    before, identity = match(url), validator_identity(url)
    endpoint.described = second
    endpoint.says(No=0.99)
    assert (match(url) == before) == (validator_identity(url) == identity) == is_same


def test_another_address_or_picture_is_asked_afresh(endpoint, match):
    usual = endpoint.reply
    endpoint.reply = lambda path, body: usual(path.removeprefix("/other"), body)
    match(), match(endpoint.url.replace("/v1", "/other/v1")), match(picture="blue.png"), match()
    assert len(endpoint.questions) == 3


def test_a_named_model_needs_no_listing_but_a_busy_server_is_not_taken_to_lack_one(endpoint, match):
    usual, status = endpoint.reply, 404
    endpoint.reply = lambda path, body: usual(path, body) if body else (status, {}, {})
    assert match(f"{endpoint.url}#large") == pytest.approx(0.875)
    status = 503
    with pytest.raises(ServiceError, match="answered 503"):
        match(f"{endpoint.url}#large")


def test_neither_the_key_nor_the_address_nor_the_text_is_cached(match, monkeypatch, tmp_path):
    monkeypatch.setenv("CAPVET_VQA_KEY", "sesame")
    match(caption="A red secret.")
    stored = files_in(tmp_path / "cache")["embeddings.sqlite"]
    assert b"Yes" in stored
    assert not any(each in stored for each in (b"sesame", b"127.0.0.1", b"secret"))
