"""The published BLIP checkpoint, which is downloaded from Hugging Face on the first run."""

import itertools
import json
import math
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

import capvet
from capvet.models.backends.backend import Backend
from capvet.models.backends.usage import usage
from capvet.models.pretrained.blip.model import load_blip
from capvet.models.pretrained.siglip.encoder import load_encoder
from tests.support import ROOT

REFERENCE = json.loads(Path(__file__).with_name("blip_reference.json").read_bytes())
QUESTIONS = [each["question"] for each in REFERENCE["answers"]]


@pytest.fixture(scope="module", autouse=True)
def one_cache(tmp_path_factory):
    """Not the user's, and the same for all these tests, so that each model is converted once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPVET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def scene(examples):
    """A drawing of one red car on a road, beside a tree."""
    return examples / "images" / REFERENCE["image"]


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float32", 0.02), ("bfloat16", 0.15), ("int8", 0.3)]
)
def test_packed_questions_get_the_answers_that_transformers_gives_each(scene, precision, tolerance):
    blip = load_blip(REFERENCE["model"], Backend("cpu", precision))
    answers = blip.answer(scene.read_bytes(), QUESTIONS)
    for wanted, answer in zip(REFERENCE["answers"], answers, strict=True):
        assert blip.ids(wanted["question"]) == wanted["ids"]
        found = {word: math.log(answer[word]) for word in wanted["log_probabilities"]}
        assert found == pytest.approx(wanted["log_probabilities"], abs=tolerance)


def test_a_gpus_batch_of_pictures_gets_the_answers_that_each_gets_alone(examples, monkeypatch):
    monkeypatch.setenv("CAPVET_CACHE_GB", "0")
    monkeypatch.setattr("capvet.models.pretrained.blip.model._IN_A_ROW", 2)
    first, second = ((examples / f"images/scene-0{n}.png").read_bytes() for n in (3, 4))
    asked = [(first, QUESTIONS[:1]), (second, QUESTIONS[1:4]), (first, [])]
    blip = load_blip(REFERENCE["model"], Backend("cpu", "float32"))
    alone = blip.answer_each(asked)
    monkeypatch.setattr(blip, "backend", SimpleNamespace(is_gpu=True, precision="float32"))
    before, together = usage["images"], blip.answer_each(asked)
    assert (usage["images"] - before, list(map(len, together))) == (2, [1, 3, 0])
    for one, other in zip(itertools.chain(*alone), itertools.chain(*together), strict=True):
        likely = {word: chance for word, chance in one.items() if chance > 0.002}
        assert {word: other[word] for word in likely} == pytest.approx(likely, rel=0.03)


def test_a_picture_is_seen_once_and_a_question_asked_once_by_name_or_folder(scene, tmp_path):
    image, blip = scene.read_bytes(), load_blip()
    [first] = blip.answer(image, ["is there a car?"])
    for file in blip.checkpoint.folder.iterdir():
        (tmp_path / file.name).symlink_to(file)
    before = usage.copy()
    asked = ["Is there a  car?", "is there a kite?", "is there a kite?", f"is {'a big ' * 999}?"]
    assert load_blip(tmp_path).answer(image, asked)[0] == first
    assert ((usage - before)["images"], (usage - before)["questions"]) == (0, 2)


@pytest.mark.parametrize(
    ("caption", "doubt"),
    [
        ("A blue car on a road.", "red, not blue"),
        ("Three cars on a road.", "one, not Three"),
        ("A car and a horse on a road.", "horse"),
        ("A road with no car.", "no car"),
    ],
)
def test_check_finds_the_wrong_detail_unasked(cli, scene, caption, doubt):
    verdict = cli("check", caption, "--image", scene).stdout.partition("\ndetails ")[2].splitlines()
    assert "something is false" in verdict[0]
    assert doubt in verdict[1]


def test_a_job_gives_what_check_gives(scene, tmp_path):
    captions = [
        "A red car drives on a road beside a tree.",
        "A blue car on a road.",
        "A bowl of soup.",
    ]
    corpus = tmp_path / "captions.jsonl"
    corpus.write_text("\n".join(json.dumps({"image": scene.name, "caption": c}) for c in captions))
    capvet.score(
        corpus, tmp_path / "out", matching=capvet.Matching(images=scene.parent, details=True)
    )
    true, false, unrelated = pq.read_table(tmp_path / "out").to_pylist()
    assert false["match_details"] < 0.5 < min(true["match_details"], false["match"])
    assert (unrelated["match_details"], unrelated["match_claims"]) == (unrelated["match"], [])
    checked = capvet.check(captions[1], image=scene)
    assert checked.match_details == pytest.approx(false["match_details"])
    assert capvet.check(captions[1], image=scene, details=False).match_details is None


def test_the_plain_install_judges_pictures_and_their_details(scene, tmp_path):
    if not (python := ROOT / ".venv/bin/python").exists():
        pytest.skip("needs the plain install: run make test")
    lacks = "from importlib.util import find_spec as f; assert not (f('torch') or f('tensorflow'))"
    subprocess.run([python, "-c", lacks], check=True)
    (corpus := tmp_path / "in.csv").write_text(
        f"image,caption\n{scene.name},A green car on a road."
    )
    flags = ["--images", scene.parent, "--details", "--out", tmp_path / "out"]
    subprocess.run([python, "-m", "capvet", "score", corpus, *flags], check=True)
    [row] = pq.read_table(tmp_path / "out").to_pylist()
    assert row["match_details"] < 0.5 < row["match"]


def test_without_the_weights_check_warns_and_gives_match(capvet_command, scene, tmp_path):
    siglip = load_encoder().checkpoint.folder.parent.parent
    (tmp_path / siglip.name).symlink_to(siglip)
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [*capvet_command, "check", "A blue car on a road.", "--image", scene]
    run = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert (run.returncode, "\nmatch 0." in run.stdout or "\nmatch 1." in run.stdout) == (0, True)
    assert "The details are not checked. Cannot download Salesforce/blip-vqa-base" in run.stderr
    assert subprocess.run([*command, "--details"], env=offline, capture_output=True).returncode == 2


def test_a_blip_that_writes_captions_is_refused(tmp_path):
    for file in load_blip().checkpoint.folder.iterdir():
        if file.name != "config.json":
            (tmp_path / file.name).symlink_to(file)
    config = {"model_type": "blip", "architectures": ["BlipForConditionalGeneration"]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(capvet.InputError, match="answers no questions"):
        load_blip(tmp_path)
