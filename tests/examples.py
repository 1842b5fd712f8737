"""Running the examples in the public docstrings."""

import contextlib
import doctest
import inspect
import shutil

import capvet
from capvet import beam_jobs
from tests.support import ROOT

PUBLIC = {
    name: getattr(module, name)
    for module in (capvet, beam_jobs)
    for name in module.__all__
    if name != "__version__"
}
#: Their examples need more than the plain install, so integration tests run them.
NEED_MODELS = ("train_compliance", "train_validator", "train_details")
NEED_LABEL_STUDIO = ("label_serve", "label_push", "label_status", "label_pull")


def examples_of(name):
    text = inspect.getdoc(PUBLIC[name]) or ""
    return doctest.DocTestParser().get_doctest(text, {"capvet": capvet}, name, None, 0)


def run_examples(name, folder):
    """Run a public name's examples in ``folder``, which is given a copy of ``examples/``."""
    shutil.copytree(ROOT / "examples", folder / "examples", dirs_exist_ok=True)
    report, runner = [], doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    with contextlib.chdir(folder):
        failed, tried = runner.run(examples_of(name), out=report.append)
    assert tried, f"the docstring of {name} has no example that runs"
    assert not failed, "".join(report)
