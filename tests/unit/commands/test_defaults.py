"""A command that is given no option calls its function with the function's own defaults."""

import dataclasses
import importlib
import inspect

import pytest

import capvet
from capvet.cli.main import main


def plain(value):
    """An empty collection asks for as little as None does."""
    if dataclasses.is_dataclass(value):
        return {name: plain(each) for name, each in vars(value).items()}
    return None if value in ({}, (), []) else value


@pytest.mark.parametrize(
    ("function", "command"),
    [
        ("check", "check text"),
        ("score", "score in --out out"),
        ("fix", "fix in --out out"),
        ("build", "build in --out out"),
        ("audit", "audit in"),
        ("compare", "compare a b"),
        ("evaluate", "evaluate in"),
        ("export", "export in --out out.csv"),
        ("make_report", "report in"),
        ("train_compliance", "train compliance in --out out"),
        ("train_validator", "train validator in --out out"),
        ("train_details", "train details in --out out"),
        ("label_push", "label push in"),
        ("label_status", "label status"),
        ("label_pull", "label pull --out out"),
        ("label_import", "label import in --out out"),
        ("label_verify", "label verify pairs labels --out out"),
    ],
)
def test_a_command_has_its_functions_defaults(function, command, monkeypatch):
    real = getattr(capvet, function)
    signature, calls = inspect.signature(real), []

    def record(*args, **kwargs):
        calls.append(signature.bind(*args, **kwargs).arguments)
        raise capvet.InputError("The call is recorded.")

    for name in (f"capvet.cli.{command.split()[0]}", real.__module__, "capvet"):
        monkeypatch.setattr(importlib.import_module(name), function, record, raising=False)
    assert main(command.split()) == 2
    (arguments,) = calls
    for name, value in arguments.items():
        if (default := signature.parameters[name].default) is not inspect.Parameter.empty:
            assert plain(value) == plain(default), name
