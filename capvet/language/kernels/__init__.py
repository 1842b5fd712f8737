"""The scorer's innermost loops: in C where the install had a compiler, and otherwise in NumPy.

`plain` says what each does. The tests hold ``compiled.c`` to the same results, bit for bit.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

IS_COMPILED = find_spec(f"{__name__}.compiled") is not None

if TYPE_CHECKING or not IS_COMPILED:
    from capvet.language.kernels.plain import *  # noqa: F403
else:
    from capvet.language.kernels.compiled import *  # noqa: F403
