"""Details asked of an endpoint, through ``check``, ``score`` and ``evaluate``."""

import json
import math

import pyarrow.parquet as pq
import pytest

import capvet
from capvet.language.claims import statements
from capvet.models.details.evidence import PictureClaims
from capvet.models.details.loading import with_details
from capvet.models.details.sources.served import ServedSource
from capvet.models.validators import Pair, load_validator


@pytest.fixture
def sees_red(endpoint):
    """The server's model sees red, and says yes to whatever does not name another colour."""

    def reply(path, body):
        if body is None:
            return 200, {"data": [{"id": "tiny-vlm"}]}, {}
        question = body["messages"][0]["content"][1]["text"]
        wrong = "train" in question or ("blue" in question and "even if" not in question)
        chances = {"Yes": 0.1, "No": 0.9} if wrong else {"Yes": 0.9, "No": 0.1}
        chances = {"Red": 0.9} if question.startswith("What color") else chances
        chances = {endpoint.kind: 0.9} if question.startswith("What kind") else chances
        top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
        first = {**top[0], "top_logprobs": top}
        return 200, {"choices": [{"message": {}, "logprobs": {"content": [first]}}]}, {}

    endpoint.reply, endpoint.kind = reply, "Photo"
    return endpoint


def test_check_marks_the_doubted_word_and_says_what_it_sees(cli, sees_red, pictures):
    flags = ("--image", pictures / "red.png", "--validator", sees_red.url)
    lines = cli("check", "A blue bus on a road.", *flags, "--details").stdout.splitlines()
    assert "  ^^^^ details.color 0.10: red, not blue" in lines
    assert lines[-2:] == [
        "details 0.10: probably something is false (4 claims checked)",
        "  red, not blue",
    ]
    assert "Is there a blue bus? Answer yes or no." in sees_red.questions
    unasked = cli("check", "A red bus on a road.", *flags).stdout
    assert "were not checked" in unasked


def examine(endpoint, pictures, caption):
    picture = PictureClaims((pictures / "red.png").read_bytes(), statements([caption])[0])
    [found] = ServedSource(load_validator(endpoint.url)).examine([picture])
    return found


def test_each_sentence_is_asked_whole_and_seen_costs_no_later_request(sees_red, pictures):
    found = examine(sees_red, pictures, 'A blue bus. "Stop" is on a sign.')
    yes = math.log(9)
    assert [each.log_odds for each in found[:2]] == pytest.approx([-yes, yes])
    assert [each.sentence for each in found] == pytest.approx([-yes, -yes, *[yes] * len(found[2:])])
    assert all(each.features == (each.sentence,) for each in found)
    sentences = [each.splitlines()[0] for each in sees_red.questions if "Caption" in each]
    assert sorted(sentences) == ["Caption: \"'Stop' is on a sign.\"", 'Caption: "A blue bus."']
    assert 'Is "Stop" written anywhere in this image? Answer yes or no.' in sees_red.questions
    sees_red.requests.clear()
    assert (found[0].seen(), sees_red.requests) == ("red", [])


@pytest.mark.parametrize("kind", ["Chart", "Diag", "screenshot"])
def test_a_chart_is_asked_about_by_the_sentence(sees_red, pictures, kind):
    sees_red.kind = kind
    found = examine(sees_red, pictures, "The blue line is above the red bar.")
    assert [each.log_odds for each in found] == pytest.approx([-math.log(9)] * len(found))
    assert len(found) > 2 == len(sees_red.questions)


@pytest.mark.parametrize(("said", "kind"), [("Chart", "chart"), ("Art", "artwork"), ("A", None)])
def test_the_model_tells_the_kind_of_picture_once(sees_red, pictures, said, kind):
    sees_red.kind = said
    pair = Pair((pictures / "red.png").read_bytes(), "A red bus.")
    [verdict] = with_details(load_validator(sees_red.url)).judge([pair])
    assert (verdict.image_kind, verdict.details_status) == (kind, "checked")
    assert len(set(sees_red.questions)) == len(sees_red.questions)


def test_a_plain_yes_or_no_is_finite_evidence(endpoint, pictures):
    endpoint.objects = lambda body: "logprobs" in body and (400, "no logprobs")
    odds = [each.log_odds for each in examine(endpoint, pictures, "A red bus.")]
    assert odds == pytest.approx([12, -12])


def test_an_unsafe_fix_puts_the_colour_right(sees_red, pictures):
    picture = {"image": pictures / "red.png", "validator": sees_red.url, "details": True}
    result = capvet.check("A blue bus on a road.", fix=True, unsafe=True, **picture)
    assert (result.caption, result.match_details) == ("A red bus on a road.", pytest.approx(0.9))
    assert capvet.check("A blue bus on a road.", fix=True, **picture).fixes == ()


def test_score_adds_both_columns_beside_a_sources_own(cli, sees_red, pictures, tmp_path):
    (corpus := tmp_path / "captions.csv").write_text(
        "image,caption,match_details\nred.png,A red bus.,mine\nred.png,A blue bus.,mine\n"
        "red.png,A long train.,mine\ngone.png,A red bus.,mine\n"
    )
    flags = ("--images", pictures, "--validator", sees_red.url, "--out", tmp_path / "out")
    assert cli("score", corpus, *flags, "--details").returncode == 0
    rows = pq.read_table(tmp_path / "out").to_pydict()
    assert rows["match_details"] == ["mine"] * 4
    assert rows["capvet_match_details"] == pytest.approx([0.9, 0.1, 0.1, None])
    assert [claim["seen"] for claim in rows["match_claims"][1]] == ["red", None]
    assert rows["match_claims"][2:] == [[], None]
    assert sees_red.questions.count("Is there a bus? Answer yes or no.") == 1
    assert "holds another job" in cli("score", corpus, *flags).stderr


def test_evaluate_says_how_often_the_edit_is_doubted(cli, sees_red, pictures, tmp_path):
    (foils := tmp_path / "foils.csv").write_text(
        "image,caption,negative,kind\nred.png,A red bus.,A blue bus.,color\n"
        "red.png,A red bus on a road.,A red bus on a beach.,context\n"
    )
    flags = ("--images", pictures, "--validator", sees_red.url, "--out", tmp_path / "out")
    result = json.loads(cli("evaluate", foils, *flags, "--details", "--json").stdout)
    assert (result["column"], result["edited"], result["located"]["value"]) == (
        "match_details",
        2,
        0.5,
    )
    kinds = {
        k["kind"]: (k["accuracy"]["value"], k["located"] and k["located"]["value"])
        for k in result["kinds"]
    }
    assert kinds == {"positive": (1, None), "color": (1, 1), "context": (0, 0)}
    report = (tmp_path / "out/_report.html").read_text(encoding="utf-8")
    assert 'A <span class="doubted">blue</span>' in report
    assert (
        "weakest claim is on the false words" in cli("evaluate", foils, *flags, "--details").stdout
    )


def test_evaluate_measures_the_doubts_against_marked_words(cli, sees_red, pictures, tmp_path):
    def measured(*rows):
        keys = ("caption", "is_true", "false_spans", "premarked")
        lines = (json.dumps(dict(zip(keys, row, strict=True), image="red.png")) for row in rows)
        (tmp_path / "truth.jsonl").write_text("\n".join(lines))
        capvet.label_import(tmp_path / "truth.jsonl", tmp_path / "labels", overwrite=True)
        flags = ("--images", pictures, "--validator", sees_red.url, "--details", "--json")
        return cli("evaluate", tmp_path / "labels", *flags)

    done = measured(
        ("A red bus.", "yes", None, False),
        ("A blue bus.", "no", [{"start": 2, "end": 6}], True),
        ("A red bus in snow.", "no", [{"start": 13, "end": 17}], False),
        ("A bus by a blue wall.", "yes", None, False),
        ("A red van.", "no", None, False),
        ("A red lorry.", "cannot tell", None, False),
    )
    result = json.loads(done.stdout)
    assert (result["rows"], result["true_rows"], result["edited"]) == (5, 2, 2)
    names = ("accuracy", "located", "doubt_precision", "doubt_recall")
    assert [result[name]["value"] for name in names] == [0.4, 0.5, 0.5, 0.5]
    assert "doubts on 1 of these 5 captions" in done.stderr
    assert "has no verdict on whether" in measured(("A bus.", "cannot tell", None, False)).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--details",), "need a picture"),
        (("--image", "a.png", "--no-details", "--details-model", "m"), "only with --details"),
        (("--image", "a.png", "--validator", "none"), "judges nothing"),
    ],
)
def test_flags_that_do_not_go_together(cli, flags, message):
    run = cli("check", "A bus.", *flags)
    assert run.returncode == 2
    assert message in run.stderr
