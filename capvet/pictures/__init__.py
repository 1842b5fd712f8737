"""From the name that a row gives its image to that image's bytes and pixels."""

from capvet.pictures.decoding import decode
from capvet.pictures.store import ImageStore, Status

__all__ = ["ImageStore", "Status", "decode"]
