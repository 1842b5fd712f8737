"""The guides, followed as written from an installed copy, and the results that they promise."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

import pandas as pd
import pytest
import yaml

from capvet.schemas.guidelines import VIOLATION_SCORE
from tests.support import ROOT, manifest_of

_BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A git repository of the working tree, as a checkout without symlinks would have it."""
    folder = tmp_path_factory.mktemp("clone")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    listing = [*git, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
        source, copy = ROOT / name, folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            copy.write_text(str(source.readlink()))
        elif source.exists():
            shutil.copy(source, copy)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *step], cwd=folder, check=True)
    return folder


def install(requirement, folder, **variables):
    """An environment with its own capvet, which borrows the dependencies of this one."""
    venv.create(folder, with_pip=True)
    pip = [folder / "bin/python", "-m", "pip", "install", "-q", "--no-deps", requirement]
    # With the checkout on its path, pip would find capvet installed already.
    subprocess.run(pip, check=True, env={**os.environ, "PYTHONPATH": "", **variables})
    assert (folder / "bin/capvet").exists()
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return {**os.environ, "PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": ""}


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--outdir", folder, ROOT]  # by way of the sdist
    subprocess.run(build, check=True, capture_output=True)
    return install(next(folder.glob("*.whl")), folder / "env")


@pytest.fixture(scope="module")
def from_git(tmp_path_factory, clone):
    return install(f"git+{clone.as_uri()}", tmp_path_factory.mktemp("git") / "env")


def follow(guide, environment, folder):
    """Run a guide's blocks in a project that has ``models`` and ``schemas`` of its own.

    The detail check takes minutes, so here the pictures are only opened.
    """
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ("models", "schemas"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    blocks = _BLOCK.findall((ROOT / "docs" / guide).read_text(encoding="utf-8"))
    assert blocks
    printed = ""
    for language, written in blocks:
        code = written.replace("--details", "--validator none")
        command = ["bash", "-ec", code] if language == "sh" else ["python", "-c", code]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        if language == "sh":
            assert not re.search(r"Traceback|WARNING|^[IWE]\d{4} ", done.stderr, re.MULTILINE)
        printed += done.stdout
    return printed


def assert_shown(guide, printed):
    text = (ROOT / "docs" / guide).read_text(encoding="utf-8")
    for shown in re.findall(r"^```text\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        assert shown in printed


def violates(scores):
    return ~(scores["ncam_min"] > VIOLATION_SCORE)


def test_scoring_a_corpus_parts_the_good_captions_from_the_rest(from_wheel, tmp_path):
    follow("score-a-corpus.md", from_wheel, tmp_path)
    scored, fixed = (pd.read_parquet(tmp_path / "out" / name) for name in ("scored", "fixed"))
    good, bad = (pd.read_csv(tmp_path / "out" / name) for name in ("good.csv", "to-fix.csv"))
    assert len(scored) == len(fixed) == 150
    assert violates(scored).sum() > violates(fixed).sum() > 0
    fails = violates(fixed) | fixed["duplicate_of"].notna()
    assert list(good["row_id"]) == list(fixed[~fails]["row_id"])
    assert list(bad["row_id"]) == list(fixed[fails]["row_id"])


def test_curating_a_web_corpus_drops_what_the_guide_says(from_wheel, data, tmp_path):
    shutil.copy(data / "web/web_10k.parquet", tmp_path)
    printed = follow(guide := "curate-a-web-corpus.md", from_wheel, tmp_path)
    assert_shown(guide, printed)
    kept = pd.read_parquet(tmp_path / "out/kept/part-00000.parquet")
    dropped = pd.read_csv(tmp_path / "out/dropped.csv")
    assert set(kept["problems"].explode().dropna()) == {"guidelines"}
    assert dropped["caption"].str.contains("blowjob").any()
    assert not kept["caption"].str.contains(r"(?i)\b(?:porn|blowjob|milf)\b").any()


def test_cleaning_machine_captions_ends_in_a_sound_training_set(from_wheel, tmp_path):
    printed = follow(guide := "clean-machine-captions.md", from_wheel, tmp_path)
    assert_shown(guide, printed)
    fixed = pd.read_parquet(tmp_path / "out/true")
    with tarfile.open(tmp_path / "out/clean/part-00000.tar") as tar:
        captions = [tar.extractfile(each).read().decode() for each in tar if ".txt" in each.name]
    assert captions == list(fixed[~violates(fixed)]["caption"])
    assert not any(re.search("image|picture|sorry", caption) for caption in captions)
    assert len(pd.read_csv(tmp_path / "out/to-fix.csv")) == len(fixed) - len(captions) > 0

    both = pd.read_parquet(tmp_path / "out/both-fixed")
    best = pd.read_json(tmp_path / "out/best/train/metadata.jsonl", lines=True)
    highest = both[~violates(both)].groupby("image")["usefulness"].max()
    assert best.set_index("file_name")["usefulness"].to_dict() == pytest.approx(highest.to_dict())
    assert best["origin_file"].nunique() == 2


def test_auditing_a_site_fixes_its_pages_and_keeps_new_faults_out(from_wheel, tmp_path):
    printed = follow(guide := "audit-a-site.md", from_wheel, tmp_path)
    text = (ROOT / "docs" / guide).read_text(encoding="utf-8")
    shown, workflow, hook = re.findall(r"^```(?:text|yaml)\n(.*?)^```", text, re.M | re.S)
    assert shown in printed
    assert violates(pd.read_parquet(tmp_path / "out/scored")).sum() == 4
    page = tmp_path / "site/index.html"
    assert 'alt="Our winter trip"' in page.read_text()

    def run(command):
        environment = from_wheel | {"BASE": "HEAD", "PRE_COMMIT_HOME": str(tmp_path / "out/hooks")}
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        return subprocess.run(command, shell=True, **options)

    (tmp_path / ".pre-commit-config.yaml").write_text(hook)
    identity = "-c user.name=test -c user.email=test@example.org"
    assert run(f"git init && git add site .pre* && git {identity} commit -m Site").returncode == 0
    page.write_text(page.read_text() + "<img src=new.png>")
    hooked = run(f"git add site && {sys.executable} -m pre_commit run")
    assert (hooked.returncode, "site/index.html:10: missing" in hooked.stdout) == (1, True)

    steps = yaml.safe_load(workflow)["jobs"]["alt-text"]["steps"]
    _install, *commands = (step["run"] for step in steps if "run" in step)
    assert [run(command).returncode for command in commands] == [0, 0, 1, 0]
    log = json.loads((tmp_path / steps[-1]["with"]["sarif_file"]).read_bytes())
    assert [result["ruleId"] for result in log["runs"][0]["results"]] == ["missing"]


def test_building_a_dataset_gives_the_kinds_that_were_asked_for(from_wheel, tmp_path):
    follow("build-a-dataset.md", from_wheel, tmp_path)
    pairs, colors = (pd.read_parquet(tmp_path / "out" / name) for name in ("pairs", "colors"))
    assert pairs["label"].sum() == (pairs["kind"] == "random").sum() > 100
    assert pairs.groupby("image")["split"].nunique().max() == 1
    assert {"positive", "color"} <= set(colors["kind"]) <= {"positive", "random", "color", "swap"}


def test_labelling_and_training_scores_the_corpus_with_the_model(from_wheel, tmp_path):
    follow("label-and-train.md", from_wheel, tmp_path)
    assert len(pd.read_parquet(tmp_path / "out/labels")) == 149
    assert len(pd.read_parquet(tmp_path / "out/rescored")) == 150
    assert manifest_of(tmp_path / "out/rescored")["settings"]["scoring"]["model"]


def test_comparing_finds_the_better_captions(from_wheel, tmp_path):
    printed = follow("compare.md", from_wheel, tmp_path)
    assert re.search(r"^no violation .* first$", printed, re.MULTILINE)
    page = re.sub("<[^>]*>", "", (tmp_path / "out/comparison.html").read_text("utf-8"))
    assert sum(caption in page for caption in pd.read_csv(tmp_path / "first.csv")["caption"]) >= 5


def test_a_git_url_installs_what_the_wheel_does(from_wheel, from_git):
    def installed(environment):
        root = Path(environment["PATH"].partition(":")[0]).parent
        package = next(root.glob("lib/*/site-packages/capvet"))
        files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        # A compiled file holds the name of the folder that it was built in.
        return {
            path.relative_to(package): path.suffix == ".so" or path.read_bytes() for path in files
        }

    files = installed(from_wheel)
    assert {Path("py.typed"), Path("models/scorer.py")} <= files.keys()
    weights = Path("models/compliance/encoder/data/encoder.npz")
    assert files[weights] == (ROOT / weights).read_bytes()
    assert installed(from_git) == files


def test_without_a_compiler_it_installs_and_gives_the_same_rows(from_wheel, clone, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler, for the install to compare with")
    plain = install(f"git+{clone.as_uri()}", tmp_path / "env", CC="false")
    code = (
        "from capvet.language.kernels import IS_COMPILED; "
        "from capvet.ncam.scoring.scorer import Scorer; "
        "import sys; print(IS_COMPILED, Scorer().score(sys.stdin.readlines()).to_pylist())"
    )
    captions = (ROOT / "examples/captions.csv").read_bytes()
    compiled, in_numpy = (
        subprocess.check_output(["python", "-c", code], input=captions, cwd=tmp_path, env=each)
        for each in (from_wheel, plain)
    )
    assert compiled.startswith(b"True [{")
    assert in_numpy == compiled.replace(b"True", b"False", 1)
