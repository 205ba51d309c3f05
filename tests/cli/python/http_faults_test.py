"""Servers that fail, stall, change a file or send a client elsewhere."""

import base64
import signal
import subprocess
import threading
import time
import unittest
from pathlib import Path

import h5py
from cli_case import CLI
from http_case import CUBE, HttpCase, Mock, cube_bytes


class FaultTest(HttpCase):
    def test_a_pause_that_the_server_asks_for_is_kept(self):
        times = []

        def answer(request):
            times.append(time.monotonic())
            return (429, {"Retry-After": 1}, b"") if len(times) == 1 else None

        self.assert_cube(self.mock(answer).url)
        self.assertGreaterEqual(times[1] - times[0], 1)
        server = self.mock(lambda request: (503, {"Retry-After": 3600}, b""))
        self.assertIn("3600 s", self.refuse("file_io", "ls", server.url))
        self.assertEqual(len(server.requests), 1)

    def test_every_range_may_fail_once(self):
        for status, body in ((503, b"<Error><Code>SlowDown</Code></Error>"), (500, b"")):
            seen = set()

            def answer(request, status=status, body=body, seen=seen):
                is_new = request.first not in seen
                seen.add(request.first)
                return (status, {}, body) if is_new else None

            self.assert_cube(self.mock(answer).url)

    def test_a_server_may_send_less_than_was_asked_for(self):
        self.assert_cube(self.mock(lambda request: request.range_of(self.cube, most=100_000)).url)

    def test_two_versions_are_never_mixed(self):
        newer = cube_bytes(".", CUBE + 1)
        for later in (
            lambda request: request.range_of(newer, ETag='"two"'),  # It ignores If-Match.
            lambda request: request.range_of(newer + b"more"),
            lambda request: (412, {}, b""),
            lambda request: (404, {}, b""),
        ):
            server = self.mock(lambda request, later=later: later(request) if request.first else None)
            self.refuse("file_changed", "sum", f"{server.url}::/x")
            self.assertEqual(server.requests[1].headers["If-Match"], '"one"')

    def test_wrong_bytes_are_refused(self):
        def shifted(request):
            request.first += bool(request.first)
            return request.range_of(self.cube)

        self.assertIn("other bytes", self.refuse("file_io", "sum", f"{self.mock(shifted).url}::/x"))

    def test_metadata_that_cannot_be_fetched_is_not_skipped(self):
        with h5py.File("scaled.h5", "w") as file:
            file["x"] = CUBE[0, 0]
            file["filler"] = CUBE
            file["x"].attrs.update(
                {f"note{number}": "text" * 50 for number in range(9)} | {"scale_factor": 2.0}
            )
        self.cube = Path("scaled.h5").read_bytes()
        self.assertEqual(self.sum(f"{self.mock().url}::/x"), [2 * CUBE[0, 0].sum()])
        server = self.mock(lambda request: (403, {}, b"") if request.first else None)
        for command in ("sum", "show"):
            self.assertIn("HTTP 403", self.refuse("file_io", command, f"{server.url}::/x"))

    def test_a_password_stays_with_its_own_server(self):
        Path(".netrc").write_text("default login other password other\n")
        target = self.mock()
        first = self.mock(lambda request: (307, {"Location": f"{target.url}/elsewhere"}, b""))
        self.assert_cube(first.url.replace("//", "//me:p%40ss@"), HOME=str(Path.cwd()))
        self.assertEqual(
            [request.headers["Authorization"] for request in first.requests],
            ["Basic " + base64.b64encode(b"me:p@ss").decode()],
        )
        self.assertEqual({request.headers["Authorization"] for request in target.requests}, {None})

    def test_a_login_may_hold_signs_that_are_not_encoded(self):
        for login in "me@lab.example:p@ss", "me:pa/ss+=":
            with self.subTest(login):
                server = self.mock()
                self.assert_cube(server.url.replace("//", f"//{login}@") + "/f.h5")
                self.assertEqual(
                    server.requests[0].headers["Authorization"],
                    "Basic " + base64.b64encode(login.encode()).decode(),
                )

    def test_a_redirect_that_has_expired_is_followed_anew(self):
        def answer(request):
            if request.path == "/":
                return 302, {"Location": f"/{request.first}"}, b""
            return None if request.path == f"/{request.first}" else (403, {}, b"")

        self.assert_cube(self.mock(answer).url)

    def test_the_proxy_variables_are_followed(self):
        proxy, server = self.mock(), self.mock()
        self.assert_cube(f"{server.url}/f.h5", http_proxy=proxy.url)
        self.assertEqual({request.path for request in proxy.requests}, {f"{server.url}/f.h5"})
        self.assertEqual(server.requests, [])
        self.assert_cube(f"{server.url}/f.h5", http_proxy=proxy.url, no_proxy="127.0.0.1")
        self.assertNotEqual(server.requests, [])

    def test_an_ipv6_address(self):
        try:
            server = self.enterContext(Mock(self.cube, host="::1"))
        except OSError:
            self.skipTest("This machine has no IPv6 loopback")
        self.assert_cube(f"http://[::1]:{server.port}/f.h5")

    def test_a_stalled_read_can_be_cancelled(self):
        for command in (["ls"], ["sum"]):
            stalled, released = threading.Event(), threading.Event()

            def answer(request, command=command, stalled=stalled, released=released):
                if request.first or command == ["ls"]:
                    stalled.set()
                    released.wait()

            server = self.mock(answer)
            self.addCleanup(released.set)
            with subprocess.Popen(
                [CLI, *command, f"{server.url}::/x", "--json"], stdout=subprocess.PIPE
            ) as run:
                self.assertTrue(stalled.wait(60))
                run.send_signal(signal.SIGINT)
                self.assertIn(b"cancelled", run.communicate()[0])


if __name__ == "__main__":
    unittest.main()
