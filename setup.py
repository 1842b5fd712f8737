"""Maps the four top-level folders into the one installed package, ``capvet``.

Installed under their bare names, ``models`` and ``schemas`` would collide with modules in
users' projects. The symlinks in ``capvet/`` serve editors and mypy; a build does not need them.
"""

from setuptools import find_packages, setup

MAPPED = ("beam_jobs", "labeling", "models", "schemas")


def with_children(*roots: str) -> list[str]:
    return [pattern for root in roots for pattern in (root, f"{root}.*")]


links = with_children(*(f"capvet.{name}" for name in MAPPED))
own = find_packages(include=with_children("capvet"), exclude=links)
mapped = [f"capvet.{name}" for name in find_packages(include=with_children(*MAPPED))]

setup(
    packages=own + mapped,
    package_dir={"capvet": "capvet"} | {f"capvet.{name}": name for name in MAPPED},
    include_package_data=False,
    package_data={"": ["py.typed", "*.pyi", "data/*", "data/*/*", "templates/**/*", "inside/*"]},
)
