import inspect

import pytest

from capvet import beam_jobs
from tests.examples import NEED_LABEL_STUDIO, NEED_MODELS, PUBLIC, examples_of, run_examples


def should_have_one(name):
    return inspect.isfunction(PUBLIC[name]) or name in beam_jobs.__all__


HERE = [
    name
    for name in PUBLIC
    if (should_have_one(name) or examples_of(name).examples)
    and name not in NEED_MODELS + NEED_LABEL_STUDIO
]


@pytest.mark.parametrize("name", HERE)
def test_the_example_in_a_public_docstring(name, tmp_path):
    run_examples(name, tmp_path)
