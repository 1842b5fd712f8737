"""The three guides, followed as written, from an installed copy outside the checkout."""

import os
import re
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import ROOT

GUIDES = ["score-a-corpus.md", "build-a-dataset.md", "label-and-train.md"]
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


def install(requirement, folder):
    """An environment with its own capvet, which borrows the dependencies of this one."""
    venv.create(folder, with_pip=True)
    pip = [folder / "bin/python", "-m", "pip", "install", "-q", "--no-deps", requirement]
    subprocess.run(pip, check=True)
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
    """Run a guide's blocks in a project that has ``models`` and ``schemas`` of its own."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ("models", "schemas"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    blocks = _BLOCK.findall((ROOT / "docs" / guide).read_text(encoding="utf-8"))
    assert blocks
    for language, code in blocks:
        command = ["bash", "-ec", code] if language == "sh" else ["python", "-c", code]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        if language == "sh":
            assert not re.search(r"Traceback|WARNING|^[IWE]\d{4} ", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_works_from_a_wheel(guide, from_wheel, tmp_path):
    follow(guide, from_wheel, tmp_path)


def test_a_git_url_installs_what_the_wheel_does(from_wheel, from_git):
    def installed(environment):
        root = Path(environment["PATH"].partition(":")[0]).parent
        package = next(root.glob("lib/*/site-packages/capvet"))
        files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package): path.read_bytes() for path in files}

    files = installed(from_wheel)
    assert {Path("py.typed"), Path("models/scorer.py")} <= files.keys()
    assert installed(from_git) == files
