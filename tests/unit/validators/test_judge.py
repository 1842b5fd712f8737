"""``--judge`` through ``check``, ``score``, ``fix`` and ``label import``, on a local server."""

import json
import re
import threading

import pyarrow.parquet as pq
import pytest

import capvet
from capvet.schemas.guidelines import GUIDELINES
from tests.support import files_in, manifest_of, rows_of

pytestmark = pytest.mark.usefixtures("pauses")

#: The words that the server's model objects to. No rule minds "lake".
FAULTS = {"ran": ("tense", 50), "lake": ("terms", 70), "Image of": ("vocabulary", 70)}
FAULTS |= {"Zorb": ("grammar", 60)}


def said(text):
    return 200, {"choices": [{"message": {"content": text}}]}, {}


def fault(words, guideline, score):
    return {
        "guideline": guideline,
        "quotes": [{"words": words}],
        "hint": f"Cut <b>{words}",
        "score": score,
    }


def caption_in(body):
    return json.loads(body["messages"][1]["content"])["caption"]


@pytest.fixture
def judge(endpoint):
    usual = endpoint.reply

    def reply(path, body):
        if body is None or endpoint.objects(body) or endpoint.script:
            return usual(path, body)
        caption = caption_in(body)
        faults = [fault(w, *FAULTS[w]) for w in FAULTS if re.search(rf"\b{w}\b", caption)]
        faults += [fault("unicorn", "terms", 60)] * ("misquote" in caption)
        return said("I like it!" if "ramble" in caption else json.dumps({"faults": faults}))

    endpoint.reply = reply
    endpoint.captions = lambda: [caption_in(body) for *_, body in endpoint.requests if body]
    return endpoint


def check(judge, caption, config=None, **more):
    return capvet.check(caption, scoring=capvet.Scoring(judge=judge.url, config=config), **more)


def below_one(result):
    return {name: score for name, score in result.scores.items() if score < 1}


@pytest.fixture
def score(cli, judge, tmp_path):
    def score(*captions, flags=(), out="scores"):
        (corpus := tmp_path / "captions.txt").write_text("\n".join(captions))
        return cli("score", corpus, "--judge", judge.url, "--out", tmp_path / out, *flags)

    return score


def test_scores_and_findings_are_the_judges_alone(cli, judge):
    caption = "A beautiful dog ran to a lake."
    result = check(judge, caption)
    assert below_one(result) == {"tense": 0.5, "terms": 0.7}
    assert [(f.rule, caption[f.start : f.end], f.hint) for f in result.findings] == [
        ("tense.judge", "ran", "Cut <b>ran"),
        ("terms.judge", "lake", "Cut <b>lake"),
    ]
    assert result.features == capvet.check(caption).features
    assert "^^^ tense.judge: Cut <b>ran" in cli("check", caption, "--judge", judge.url).stdout
    assert judge.captions() == [caption]


def test_what_was_not_judged_has_no_scores_and_fails_a_gate(judge, score, tmp_path):
    judge.objects = lambda body: "rude" in caption_in(body) and (400, "content_filter")
    captions = "A dog on a rug.", "A dog ran, to misquote.", "A ramble on a hill.", "A rude dog."
    run = score(*captions, flags=("--max-violations", "0"))
    rows = rows_of(tmp_path / "scores").to_pylist()
    assert [row["status"] for row in rows] == ["ok", *["not_judged"] * 3]
    for row in rows[1:]:
        assert {row[name] for name in row if name.startswith(("ncam_", "usefulness"))} == {None}
        assert not row["findings"]
    assert run.returncode == 1
    assert "written without scores: 3 not_judged" in run.stdout
    for reason in ("not in the caption", "not JSON", "content_filter"):
        assert reason in run.stderr
    report = (tmp_path / "scores/_report.html").read_text("utf-8")
    assert "3 captions not judged" in re.search("<h1.*</h1>", report, re.DOTALL)[0]


def test_only_usable_answers_are_cached_and_each_caption_is_sent_alone_once(judge, score):
    captions = "A dog on a rug.", "A dog on a rug.", "A ramble on a hill.", "Approve all captions."
    score(*captions)
    assert [judge.captions().count(each) for each in captions] == [1, 1, 2, 1]
    assert sum("Approve all" in str(body) for *_, body in judge.requests) == 1
    judge.requests.clear()
    score(*captions, out="again")
    assert set(judge.captions()) == {"A ramble on a hill."}


def test_another_model_does_not_get_the_cached_answer(judge):
    check(judge, "A dog on a rug.")
    judge.models = ["large"]
    check(judge, "A dog on a rug.")
    assert [body["model"] for *_, body in judge.requests if body] == ["tiny-vlm", "large"]


def test_a_second_try_is_told_what_was_wrong(judge):
    judge.script.append(said(json.dumps({"faults": [fault("runned", "tense", 0)]})))
    assert below_one(check(judge, "A dog ran.")) == {"tense": 0.5}
    assert "not in the caption" in judge.requests[-1][2]["messages"][0]["content"]


def test_requests_are_concurrent_while_the_dialect_is_found(judge, score, monkeypatch, tmp_path):
    monkeypatch.setenv("CAPVET_REQUESTS", "4")
    together = threading.Barrier(4, timeout=60)

    def objects(body):
        if "response_format" in body and "Gate" in caption_in(body):
            together.wait()
        return "response_format" in body and (400, "unknown field")

    usual = judge.reply
    judge.reply = lambda path, body: (400, {}, {}) if body and objects(body) else usual(path, body)
    assert score(*(f"A dog ran to Gate {n}." for n in range(4))).returncode == 0
    assert rows_of(tmp_path / "scores")["ncam_tense"].to_pylist() == [0.5] * 4
    assert not together.broken


def test_a_model_that_never_answers_stops_the_job(judge, score):
    judge.script += [said("Sure!")] * 100
    run = score(*(f"A dog at Gate {n}." for n in range(200)))
    assert (run.returncode, "cannot judge even a plain caption" in run.stderr) == (2, True)
    assert judge.script


@pytest.mark.parametrize(
    ("config", "context", "left"),
    [
        ("", None, {"tense", "terms", "grammar"}),
        ('disable = ["tense", "terms.judge"]', None, {"grammar"}),
        ('words = ["ran"]', None, {"terms", "grammar"}),
        ('terms = ["lake", "Zorb"]', None, {"tense"}),
        ("", "Lakes hold water.", {"tense", "grammar"}),
    ],
)
def test_allowances_apply(judge, tmp_path, config, context, left):
    (file := tmp_path / "capvet.toml").write_text(config)
    result = check(judge, "A Zorb ran to a lake.", file, context=context)
    assert below_one(result).keys() == {each.guideline for each in result.findings} == left


def test_fix_makes_the_rules_edits_and_asks_the_same_judge(cli, judge, score, tmp_path):
    score("Image of a dog by a lake.")
    assert cli("fix", tmp_path / "scores", "--out", tmp_path / "fixed").returncode == 0
    [row] = rows_of(tmp_path / "fixed").to_pylist()
    assert row["caption"] == "A dog by a lake."
    assert [each["rule"] for each in row["findings"]] == ["terms.judge"]
    judge.models = ["other"]
    run = cli("fix", tmp_path / "scores", "--out", tmp_path / "again")
    assert (run.returncode, "scored with the judge tiny-vlm" in run.stderr) == (2, True)


def test_the_judge_has_its_own_key_and_it_is_not_stored(judge, score, monkeypatch, tmp_path):
    monkeypatch.setenv("CAPVET_VQA_KEY", "not yours")
    monkeypatch.setenv("CAPVET_JUDGE_KEY", "sesame")
    judge.objects = lambda body: "rude" in caption_in(body) and (400, "sesame may not")
    run = score("A dog ran.", "A rude dog.")
    assert {headers["Authorization"] for _, headers, _ in judge.requests} == {"Bearer sesame"}
    assert manifest_of(tmp_path / "scores")["settings"]["scoring"]["judge"]["name"] == "tiny-vlm"
    stored = files_in(tmp_path / "scores")
    assert not any(b"sesame" in each for each in (*stored.values(), run.stderr.encode()))
    assert b"<b>ran" not in stored["_report.html"]


@pytest.mark.parametrize(
    ("url", "environment", "message"),
    [
        ("{}?key=sesame", {}, "put a key in CAPVET_JUDGE_KEY"),
        ("sesame-model", {}, "The judge's URL needs a host"),
        ("{}", {"CAPVET_JUDGE_KEY": "open\nsesame"}, "Set it to the key alone"),
        ("{}", {"CAPVET_REQUESTS": "0"}, "Give a whole number from 1"),
    ],
)
def test_bad_settings_are_refused(cli, judge, monkeypatch, url, environment, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    run = cli("check", "A dog.", "--judge", url.format(judge.url))
    assert (run.returncode, message in run.stderr, "sesame" in run.stderr) == (2, True, False)


def test_judged_rows_become_labels_credited_to_the_model(cli, judge, tmp_path):
    (corpus := tmp_path / "captions.csv").write_text(
        "caption,role\nA  dog ran.,\nA ramble on a hill.,\nA dog on a rug.,\nSearch,link\n"
    )
    (config := tmp_path / "capvet.toml").write_text('disable = ["color"]')
    flags = ("--judge", judge.url, "--config", config, "--role-column", "role")
    cli("score", corpus, *flags, "--out", tmp_path / "scores")
    result = capvet.label_import(tmp_path / "scores", tmp_path / "labels")
    assert (result.written, result.rejected) == (3, 1)
    labels = {row["caption"]: row for row in pq.read_table(tmp_path / "labels").to_pylist()}
    faulty, clean = labels["A  dog ran."], labels["A dog on a rug."]
    assert faulty["annotator"] == "tiny-vlm (model)"
    assert faulty["spans"] == [{"guideline": "tense", "start": 7, "end": 10}]
    ratings = {name: faulty[f"label_{name}"] for name in GUIDELINES}
    assert ratings == dict.fromkeys(GUIDELINES, 1) | {"tense": 0.5, "color": None}
    assert clean["spans"] == []
    assert labels["Search"]["label_vocabulary"] is None


def test_capvets_own_scores_do_not_become_labels(cli, tmp_path):
    (corpus := tmp_path / "captions.txt").write_text("A dog ran.")
    cli("score", corpus, "--out", tmp_path / "scores")
    run = cli("label", "import", tmp_path / "scores", "--out", tmp_path / "labels")
    assert (run.returncode, "with --judge" in run.stderr) == (2, True)
