import base64
import io
import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


class Endpoint(ThreadingHTTPServer):
    """An OpenAI-compatible server whose model says yes if the caption names the image's colour.

    Replies put in ``script`` are given first, each a status, a body and headers, or a function.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models = ["tiny-vlm"]
        #: Further fields of each listed model.
        self.described = {}
        self.script = []
        #: Gives the status and the text of the error for a request that the server will not take.
        self.objects = lambda body: None
        self.requests = []

    @property
    def questions(self):
        return [body["messages"][0]["content"][1]["text"] for *_, body in self.requests if body]

    def says(self, **chances):
        """Make the next answer list these first tokens."""
        self.script.append((200, _completion(chances), {}))

    def reply(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": name, **self.described} for name in self.models]}, {}
        if path != "/v1/chat/completions":
            return 404, {"error": "no such route"}, {}
        if objection := self.objects(body):
            return objection[0], {"error": {"message": objection[1]}}, {}
        if self.script:
            step = self.script.pop(0)
            return step() if callable(step) else step
        image, question = body["messages"][0]["content"]
        data = base64.b64decode(image["image_url"]["url"].partition(",")[2])
        pixel = Image.open(io.BytesIO(data)).getpixel((0, 0))
        yes = 0.875 if list(COLOURS)[pixel.index(max(pixel))] in question["text"] else 0.125
        if not body.get("logprobs"):
            return 200, {"choices": [{"message": {"content": "Yes." if yes > 0.5 else "No."}}]}, {}
        return 200, _completion({"Yes": yes, "No": 1 - yes}), {}


def _completion(chances):
    top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    first = {**top[0], "top_logprobs": top}
    return {"choices": [{"message": {"content": first["token"]}, "logprobs": {"content": [first]}}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(sent) if sent else None
        self.server.requests.append((self.path, self.headers, body))
        if (reply := self.server.reply(self.path, body)) is None:
            return  # hang up
        status, content, headers = reply
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint(monkeypatch, tmp_path):
    monkeypatch.setenv(
        "CAPVET_CACHE", str(tmp_path / "cache")
    )  # an earlier one may have had its port
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def pictures(tmp_path):
    """A folder of red.png, green.png, blue.png and the truncated cut.png."""
    folder = tmp_path / "pictures"
    folder.mkdir()
    for name, colour in COLOURS.items():
        Image.new("RGB", (40, 30), colour).save(folder / f"{name}.png")
    (folder / "cut.png").write_bytes((folder / "red.png").read_bytes()[:50])
    return folder
