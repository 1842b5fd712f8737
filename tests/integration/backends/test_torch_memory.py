"""What the PyTorch back end holds on to, and what it does when a device is full."""

import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from capvet.models.backends.backend import Backend
from capvet.models.backends.graph import op
from capvet.models.backends.network import Network
from capvet.models.backends.torch_operators import OPERATORS
from capvet.schemas.errors import InputError

FULL = [
    torch.OutOfMemoryError("Tried to allocate 2.00 GiB"),
    RuntimeError("MPS backend out of memory (MPS allocated: 9.0 GiB)"),
]


def shifted(graph, model):
    x, shift = graph.input("x", ["batch", 2]), graph.input("shift", [2])
    return {"y": op("Relu", op("Relu", op("Relu", x))) + shift, "x": x}


def network():
    return Network(SimpleNamespace(name="a model"), shifted, Backend("cpu", "bfloat16"))


def holding(patch, most, error=FULL[0]):
    """Makes the device too small for more than ``most`` rows, and gives the sizes that failed."""
    failed = []

    def relu(x):
        if len(x) > most:
            failed.append(len(x))
            raise error
        return x.relu()

    patch.setitem(OPERATORS, "Relu", relu)
    return failed


@given(st.integers(1, 60), st.integers(1, 60), st.sampled_from(FULL))
def test_a_batch_is_halved_until_it_fits_and_only_once(rows, most, error):
    x = np.arange(2 * rows, dtype=np.float32).reshape(rows, 2)
    with pytest.MonkeyPatch.context() as patch:
        failed, run = holding(patch, most, error), network()
        for _ in range(2):
            found = run(x=x, shift=np.float32([0, 100]))
            assert np.array_equal(found["y"], x + np.float32([0, 100]))
            assert np.array_equal(found["x"], x)
    halves = [-(-rows // 2**times) for times in range(7)]
    assert failed == [size for size in halves if size > most]


def test_outputs_that_stay_on_the_device_are_halved_too(monkeypatch):
    held = network().on_device(x=np.ones((5, 2)), shift=np.ones(2))
    assert held["y"].dtype == torch.bfloat16
    failed = holding(monkeypatch, 2)
    assert network()(x=held["y"], shift=np.ones(2))["y"].tolist() == [[3, 3]] * 5
    assert failed == [5, 3]


def test_a_row_that_does_not_fit_alone_is_an_error_with_a_remedy(monkeypatch):
    holding(monkeypatch, 0)
    with pytest.raises(InputError, match=r"too little free memory for a model. Give fewer `enc"):
        network()(x=np.ones((4, 2)), shift=np.ones(2))


def test_another_failure_is_not_tried_again(monkeypatch):
    failed = holding(monkeypatch, 1, RuntimeError("illegal access"))
    with pytest.raises(RuntimeError, match="illegal access"):
        network()(x=np.ones((4, 2)), shift=np.ones(2))
    assert failed == [4]


def test_a_value_is_freed_after_its_last_use_and_when_its_batch_fails(monkeypatch):
    made, alive = [], []

    def relu(x):
        alive.append(sum(each() is not None for each in made))
        if len(x) > 1 and len(made) == 2:
            raise torch.OutOfMemoryError
        made.append(weakref.ref(y := x.relu()))
        return y

    monkeypatch.setitem(OPERATORS, "Relu", relu)
    network()(x=np.ones((2, 2)), shift=np.ones(2))
    assert alive == [0, 1, 1] * 3
