import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def serving():
    """Starts an OpenAI-compatible server on loopback, and gives its URL and its calls."""
    return _serving


@contextmanager
def _serving(answer):
    """`answer` gives a reply's text, a whole reply, or a status and an error."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send(200, {"object": "list", "data": [{"id": "only", "object": "model"}]})

        def do_POST(self):
            call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            call |= {"key": self.headers["Authorization"], "path": self.path}
            calls.append(call | {"headers": str(self.headers)})
            reply = answer(call)
            if isinstance(reply, str):
                self.send(200, {"choices": [{"message": {"role": "assistant", "content": reply}}]})
            elif isinstance(reply, dict):
                self.send(200, reply)
            else:
                self.send(reply[0], {"error": {"message": reply[1]}})

        def send(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            with suppress(ConnectionError):  # a client that timed out has gone
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", calls
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_endpoint_or_answers_yet(monkeypatch, tmp_path):
    for name in ("URL", "MODEL", "KEY"):
        monkeypatch.delenv(f"SKILLMERGE_LLM_{name}", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("SKILLMERGE_CACHE", str(tmp_path / "cache"))
