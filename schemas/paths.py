"""The type of an argument that names a file or a folder."""

import os

StrPath = str | os.PathLike[str]
