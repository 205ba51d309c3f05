"""The base of the tests that read from servers on loopback."""

import http.server
import os
import re
import socket
import socketserver
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CliCase

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
import web_servers
from relay import Relay

CUBE = np.random.default_rng(1).integers(0, 4000, (24, 200, 300), dtype="u2")


def cube_bytes(folder, values=CUBE):
    path = Path(folder, "made.h5")
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(1, 100, 300))
    return path.read_bytes()


class Mock(socketserver.ThreadingTCPServer):
    """Serves `content` in ranges, for what a real server cannot be made to do.

    `answer` sees each request first, and may return a status, headers and a body in place of the usual ones.
    """

    request_queue_size = 256
    daemon_threads = True

    def __init__(self, content, answer=lambda request: None, host=web_servers.LOOPBACK):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), MockRequest)
        self.content, self.answer, self.requests = content, answer, []
        self.port = self.server_address[1]
        self.url = f"http://{host}:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may give up a request.
            super().handle_error(request, client_address)


class MockRequest(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(self)
        self.first, self.last = map(int, re.findall(r"\d+", self.headers["Range"]))
        self.close_connection = True
        status, headers, body = self.server.answer(self) or self.range_of(self.server.content)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body), "Connection": "close"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def range_of(self, content, most=sys.maxsize, **headers):
        body = content[self.first : self.last + 1][:most]
        place = f"bytes {self.first}-{self.first + len(body) - 1}/{len(content)}"
        return 206, {"Content-Range": place, "ETag": '"one"'} | headers, body

    def log_message(self, *_):
        pass


@unittest.skipUnless(os.environ.get("H5PRISM_SERVERS"), "H5PRISM_SERVERS is not set")
class HttpCase(CliCase):
    """Has a folder `root` for the files of a class, and a file's bytes in `cube`."""

    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.cube = cube_bytes(cls.root)
        (cls.root / "cube.h5").write_bytes(cls.cube)
        os.environ.update(web_servers.isolated_environment(cls.root))

    def mock(self, answer=lambda request: None):
        return self.enterContext(Mock(self.cube, answer))

    def relay(self, server, delay=0.0):
        """A link to the server, and its URL."""
        link = self.enterContext(Relay(server.port, delay))
        return link, f"http://{web_servers.LOOPBACK}:{link.port}"

    def assert_cube(self, url, **environment):
        self.assertEqual(self.sum(f"{url}::/x", "--axis", "1,2", **environment), CUBE.sum((1, 2)).tolist())
