"""Picture storage and decoding: an image's name in, its bytes and pixels out."""

from capvet.pictures.decoding import decode
from capvet.pictures.picture import Picture
from capvet.pictures.store import ImageStore, Status

__all__ = ["ImageStore", "Picture", "Status", "decode"]
