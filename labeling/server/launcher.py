"""The script that starts Label Studio, run by the Python of Label Studio's own environment.

It adds what Label Studio has no setting for.
"""

import functools
import os
import sys
import threading
from pathlib import Path
from typing import Any

_LOOPBACK = (None, "localhost", "127.0.0.1", "::1")
_ROOT_VARIABLE = "LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT"


def refuse_call_outs(event: str, args: tuple[Any, ...]) -> None:
    """An audit hook that fails every look-up of another host.

    With all its call-outs switched off, the server still fetches tips from GitHub for each page.
    """
    if event == "socket.getaddrinfo" and args[0] not in _LOOPBACK:
        raise PermissionError(f"capvet label serve lets Label Studio call no other host: {args[0]}")


def refuse_links_out(root: str, event: str, args: tuple[Any, ...]) -> None:
    """An audit hook that keeps a link in the image folder from serving a file outside it."""
    if event != "open" or not isinstance(args[0], str) or not args[0].startswith(root + os.sep):
        return
    file = Path(args[0])
    folder = Path(root, file.relative_to(root).parts[0])
    if not file.resolve().is_relative_to(folder.resolve()):
        raise PermissionError(f"{file} leads out of the image folder")


def exit_with_parent() -> None:
    """Standard input is a pipe from capvet, which closes however capvet ends, kill -9 included."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    sys.addaudithook(refuse_call_outs)
    sys.addaudithook(functools.partial(refuse_links_out, os.environ[_ROOT_VARIABLE]))
    threading.Thread(target=exit_with_parent, daemon=True).start()

    from label_studio.server import main

    main()
