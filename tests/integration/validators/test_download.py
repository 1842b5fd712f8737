"""Hugging Face's own client, against a hub on the loopback interface."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

NAME, COMMIT = "somebody/tiny", "0" * 40
# The client pauses between its own retries.
COMMAND = "import sys, time; time.sleep = int; from capvet.cli.main import main; sys.exit(main())"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, self.path.partition("?")[0]
        name = path.rpartition("/")[2]
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": file, "size": len(content), "oid": _etag(content)}
                for file, content in files.items()
            ]
            body = json.dumps(listed).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode()
        else:
            body = files[name]
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{_etag(body)}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET" and name != self.server.dropped:
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


def _etag(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(tiny_siglip):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {file.name: file.read_bytes() for file in tiny_siglip.iterdir()}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_keeps_dropping_is_an_error_and_can_be_run_again(hub, examples, tmp_path):
    def check():
        image = examples / "images/scene-01.png"
        arguments = ["check", "A red car.", "--image", image, "--validator", NAME]
        address = f"http://127.0.0.1:{hub.server_port}"
        settings = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        return subprocess.run(
            [sys.executable, "-c", COMMAND, *arguments],
            env={k: v for k, v in os.environ.items() if not k.startswith("HF_")} | settings,
            capture_output=True,
            text=True,
        )

    hub.dropped = "model.safetensors"
    failed = check()
    assert failed.returncode == 2
    assert f"Cannot download {NAME} from Hugging Face (RemoteProtocolError)" in failed.stderr
    assert "Traceback" not in failed.stderr
    hub.dropped = None
    assert "match" in check().stdout
