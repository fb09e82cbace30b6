"""What all tests share: a quicker garbage collector, and local web servers for the tests of downloads."""

import gc
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def pytest_collection_finish():
    """The libraries and the tests are over a million objects, which each full collection would go through."""
    gc.freeze()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        replies = self.server.replies.get(self.path, [404])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply == "stall":
            self.server.finished.wait()
        if reply in ("stall", "hang up"):
            return
        reply, headers = reply if isinstance(reply, tuple) else (reply, {})
        body = b"@relation" if reply == "cut" else b"" if isinstance(reply, int) else reply
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Length", str(len(body) + 100 * (reply == "cut")))
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    """A web server. `replies[path]` lists bodies, statuses, "cut", "stall" or "hang up"; the last repeats.

    A body or a status may come in a pair with its headers.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as httpd:
        httpd.replies, httpd.requested, httpd.finished = {}, [], threading.Event()
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.finished.set()
        httpd.shutdown()


@pytest.fixture
def closed_url():
    """An address that refuses connections: its port is held, but not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
