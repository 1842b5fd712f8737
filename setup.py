"""Maps the four top-level folders into the one installed package, ``capvet``.

Installed under their bare names, ``models`` and ``schemas`` would collide with modules in
users' projects. The symlinks in ``capvet/`` serve editors and mypy; a build does not need them.
"""

import numpy
from setuptools import Extension, find_packages, setup

MAPPED = ("beam_jobs", "labeling", "models", "schemas")


def with_children(*roots: str) -> list[str]:
    return [pattern for root in roots for pattern in (root, f"{root}.*")]


links = with_children(*(f"capvet.{name}" for name in MAPPED))
own = find_packages(include=with_children("capvet"), exclude=links)
mapped = [f"capvet.{name}" for name in find_packages(include=with_children(*MAPPED))]

# Without a compiler the build goes on, and the scorer uses the same kernels in NumPy.
kernels = Extension(
    "capvet.language.kernels.compiled",
    ["capvet/language/kernels/compiled.c"],
    include_dirs=[numpy.get_include()],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    extra_compile_args=["-O3"],
    py_limited_api=True,
    optional=True,
)

setup(
    ext_modules=[kernels],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
    packages=own + mapped,
    package_dir={"capvet": "capvet"} | {f"capvet.{name}": name for name in MAPPED},
    include_package_data=False,
    package_data={"": ["py.typed", "*.pyi", "data/*", "data/*/*", "templates/**/*", "inside/*"]},
)
