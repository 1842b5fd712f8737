"""Keeps Beam's gRPC servers, which ask for no credentials, off the network."""

import os
import re
from typing import Any

import grpc

LOOPBACK = "127.0.0.1"

_ANY_LOCAL_HOST = re.compile(r"^(\[::\]|0\.0\.0\.0|localhost)(?=:)")


def bind_servers_to_loopback() -> None:
    """Make this process's gRPC servers listen on 127.0.0.1. Beam has no option for that."""
    make_server = grpc.server

    def make_loopback_server(*args: Any, **kwargs: Any) -> Any:
        server = make_server(*args, **kwargs)
        add_port = server.add_insecure_port
        server.add_insecure_port = lambda address: add_port(_ANY_LOCAL_HOST.sub(LOOPBACK, address))
        return server

    grpc.server = make_loopback_server
    # gRPC would send even these connections through a company's HTTP proxy.
    exempt = os.environ.get("no_grpc_proxy") or os.environ.get("no_proxy", "")  # noqa: SIM112
    os.environ["no_grpc_proxy"] = f"{exempt},localhost,{LOOPBACK}"  # noqa: SIM112
