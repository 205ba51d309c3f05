"""Files on a web server give the values that h5py reads from the same files on the disk."""

import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CLI
from http_case import CUBE, HttpCase, web_servers

LOCATIONS = """
    location /whole/ { rewrite ^/whole(.*) $1 break; max_ranges 0; }
    location /forbidden/ { return 403; }
    location /moved/ { rewrite ^/moved(.*) $1 redirect; }
    location /loop/ { return 302 $uri; }
    location /down/ { return 302 http://127.0.0.1:$arg_port/cube.h5; }
    location /disk/ { return 302 file:///etc/hostname; }
    location /few/ { rewrite ^/few(.*) $1 break; limit_conn connections 2; limit_rate 4m; }
    location /packed/ { rewrite ^/packed(.*) $1 break; add_header Content-Encoding gzip; }
    location /signed/ { if ($arg_token != hushhush) { return 403; } rewrite ^/signed(.*) $1 break; }
"""


def virtual(file, name, sources, shape=CUBE.shape):
    layout = h5py.VirtualLayout((len(sources), *shape), "u2")
    for index, source in enumerate(sources):
        layout[index] = h5py.VirtualSource(source, "x", shape)
    file.create_virtual_dataset(name, layout, fillvalue=7)


class WebTest(HttpCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.web = cls.enterClassContext(web_servers.Nginx(cls.root, LOCATIONS))
        cls.url = cls.web.url
        with h5py.File(cls.root / "kinds one.h5", "w", userblock_size=512) as file:
            file["plain"] = CUBE
            file.create_dataset("gzip", data=CUBE, chunks=(2, 32, 32), compression="gzip", shuffle=True)
            file.create_dataset("small", data=CUBE, chunks=(1, 10, 50))
            file.create_dataset("grown", data=CUBE, chunks=(1, 100, 100), maxshape=(None, 200, 300))
            file.create_dataset("sparse", CUBE.shape, "u2", chunks=(1, 50, 50), fillvalue=3)[5] = CUBE[5]
            file["text"] = ["see https://example.org/a?id=1", "b"]
            file["table"] = np.array([(i, i / 4, b"ab") for i in range(5000)], "i4, f8, S2")
            file["wide"] = np.arange(100, dtype=np.longdouble)
            file["link"] = h5py.ExternalLink("cube.h5", "/x")
            virtual(file, "virtual", ["cube.h5", "/gone/cube.h5"])
        np.save(cls.root / "cube.npy", CUBE)
        CUBE.tofile(cls.root / "cube.bin")
        (cls.root / "empty.h5").touch()

    def test_every_layout_has_its_values(self):
        with h5py.File(self.root / "kinds one.h5") as file:
            for name in ("plain", "gzip", "small", "grown", "sparse", "link"):
                for text, index in (("", ...), ("[20:3:-3, 7:150:2, 290:]", np.s_[20:3:-3, 7:150:2, 290:])):
                    with self.subTest(name=name, slice=text):
                        values = self.sum(f"{self.url}/kinds one.h5::/{name}{text}", "--axis", "0,2")
                        self.assertEqual(values, file[name][...][index].sum((0, 2)).tolist())

    def test_commands_answer_as_for_the_local_file(self):
        local, remote = f"{self.root}/kinds one.h5", f"{self.url}/kinds%20one.h5"
        for command, path, *options in (("ls", "/", "-r"), ("show", "/text"), ("show", "/gzip")):
            here, there = (self.succeed(command, f"{file}::{path}", *options) for file in (local, remote))
            self.assertEqual(str(there).replace(remote, local), str(here))
        subprocess.run([CLI, "compare", remote, local], check=True, capture_output=True)
        self.succeed("convert", f"{self.url}/cube.h5", "-o", "copy.h5")
        with h5py.File("copy.h5") as copy:
            np.testing.assert_array_equal(copy["x"], CUBE)

    def test_expressions_joins_and_plain_files(self):
        cube, query = f"{{{self.url}/cube.h5::/x}}", "?token=hushhush"
        total = int(CUBE.sum())
        for source, expected in (
            (f"={cube} * 2 - {{{self.root}/cube.h5::/x}}", total),
            (f"=concat({cube}, {{{self.url}/signed/cube.h5{query}::/x}})", 2 * total),
            (f"{self.url}/cube.npy", total),
            (f"{self.url}/signed/cube.npy{query}[::2, 5]", CUBE[::2, 5].sum()),
            (f"=raw({{{self.url}/signed/cube.bin{query}}}, 'uint16')", total),
            (f"{self.url}/kinds one.h5::/virtual", 2 * total),
        ):
            with self.subTest(source):
                self.assertEqual(self.sum(source), [expected])
        self.refuse("not_supported", "sum", f"=concat({{{self.url}/c*.h5::/x}})")

    def test_only_what_is_needed_is_fetched(self):
        frames = np.resize(CUBE, (400, 200, 300))
        with h5py.File(self.root / "long.h5", "w") as file:
            file.create_dataset("x", data=frames, chunks=(1, 200, 300))
        size = (self.root / "long.h5").stat().st_size
        for text, index, most in (("[300]", 300, 0.02), ("[::10]", np.s_[::10], 0.12), ("", ..., 1.02)):
            link, url = self.relay(self.web)
            self.assertEqual(self.sum(f"{url}/long.h5::/x{text}"), [frames[index].sum()])
            self.assertLess(link.bytes_down, most * size, text)
        link, url = self.relay(self.web)
        self.assertEqual(self.sum(f"{url}/long.h5::/x", "--memory", "8M"), [frames.sum()])
        self.assertLess(link.bytes_down, 1.05 * size)

    def test_a_cut_connection_is_resumed(self):
        for place in (100, 100_000, 1_500_000):
            link, url = self.relay(self.web)
            link.cut_at = place
            self.assert_cube(f"{url}/cube.h5")
            self.assertIsNone(link.cut_at)

    def test_a_server_without_ranges_and_a_busy_one(self):
        self.assert_cube(f"{self.url}/whole/cube.h5")
        self.assert_cube(f"{self.url}/few/cube.h5")

    def test_errors_name_their_cause(self):
        for path, status, cause in (
            ("absent.h5", "file_io", "HTTP 404"),
            ("forbidden/cube.h5", "file_io", "HTTP 403"),
            ("loop/cube.h5", "file_io", "too many redirects"),
            ("disk/cube.h5", "file_io", "away from HTTP"),
            ("packed/cube.h5", "file_io", "gzip"),
            ("empty.h5", "not_hdf5", "empty"),
            ("cube.h5#2", "invalid_argument", "was not saved"),
            ("cube.bin", "not_hdf5", "not an HDF5"),
        ):
            self.assertIn(cause, self.refuse(status, "ls", f"{self.url}/{path}"))
        (self.root / "short.h5").write_bytes(self.cube[:500_000])
        self.assertIn("cut short", self.refuse("damaged", "ls", f"{self.url}/short.h5"))

    def test_tls_and_redirects(self):
        secure, trust = self.web.tls_url, {"CURL_CA_BUNDLE": self.web.certificate}
        self.assert_cube(f"{self.url}/moved/cube.h5")
        self.assert_cube(f"{secure}/moved/cube.h5", **trust)
        self.assertIn("certificate", self.refuse("file_io", "ls", f"{secure}/cube.h5"))
        downgrade = f"{secure}/down/?port={self.web.port}"
        self.assertIn("https:// to http://", self.refuse("file_io", "ls", downgrade, **trust))

    def test_a_proxy_over_tls_is_checked_with_the_same_certificates(self):
        # nginx answers a request that is meant for a proxy with its own file.
        url, proxy = f"{self.url}/cube.h5", {"http_proxy": self.web.tls_url}
        self.assert_cube(url, CURL_CA_BUNDLE=self.web.certificate, **proxy)
        self.assertIn("certificate", self.refuse("file_io", "ls", url, **proxy))

    def test_a_url_cannot_be_written(self):
        url, local = f"{self.url}/cube.h5", f"{self.root}/cube.h5"
        for words in (
            ("sum", f"{local}::/x", "-o", f"{url}::/sum"),
            ("convert", local, "-o", f"{self.url}/new.h5"),
            ("export", f"{local}::/x", "-o", f"{self.url}/new.npy"),
            ("edit", url, "--group", "/g"),
        ):
            self.assertIn("can only be read", self.refuse("not_supported", *words))
        self.assertIn(
            "convert it", self.refuse("not_supported", "edit", url, "--group", "/g", "-o", "local.h5")
        )

    def test_secrets_are_never_printed_or_stored(self):
        url = self.url.replace("//", "//me:hushhush@") + "/signed/{}?token=hushhush"
        cube, kinds = url.format("cube.h5"), url.format("kinds one.h5")
        for words in (
            ("ls", kinds, "-r"),
            ("ls", url.format("absent.h5")),
            ("show", f"{cube}::/x"),
            ("show", f"{cube}::/absent"),
            ("show", f"{kinds}::/link"),
            ("show", f"{kinds}::/virtual"),
            ("show", f"={{{cube}::/x}} + 1"),
            ("show", f"={{{cube}::/x}} + +"),
            ("show", url.format("cube.npy")),
            ("stats", cube),
            ("stats", f"{cube}::/x"),
            ("compare", cube, kinds),
            ("compare", f"{cube}::/x", f"{kinds}::/sparse"),
            ("sum", f"{cube}::/x", "--axis", "9"),
            ("sum", f"{cube}::/x", cube),
            ("sum", f"{cube}::/x", "--axis", "0", "-o", "out.h5::/sum", "--force"),
            ("convert", f"={{{cube}::/x}}[0] + 1", "-o", "out.h5::/more", "--force"),
            ("convert", kinds, "-o", "copy.h5", "--force"),
            ("export", f"{cube}::/x[0, 0]", "-o", "row.csv", "--force"),
        ):
            for form in ([], ["--json"]):
                with self.subTest(words=words, form=form):
                    done = subprocess.run([CLI, *words, "--log-level", "debug", *form], capture_output=True)
                    self.assertNotIn(b"hushhush", done.stdout + done.stderr)
        for name in ("out.h5", "copy.h5", "row.csv"):
            self.assertFalse(b"hushhush" in Path(name).read_bytes(), name)

    def test_a_local_file_never_leads_to_a_server(self):
        server = self.mock()
        with h5py.File("local.h5", "w") as file:
            file["link"] = h5py.ExternalLink(f"{server.url}/cube.h5", "/x")
            virtual(file, "virtual", [f"{server.url}/cube.h5"])
            file.create_dataset("raw", (4,), "u1", external=[(f"{server.url}/cube.h5", 0, 4)])
        self.refuse("no_such_name", "sum", "local.h5::/link")
        self.refuse("missing_source", "sum", "local.h5::/virtual")
        self.refuse("missing_source", "sum", "local.h5::/raw")
        self.assertEqual(server.requests, [])

    def test_a_remote_file_leads_only_to_its_own_origin(self):
        other = self.mock()
        private = Path("private.h5").resolve()
        private.write_bytes(self.cube)
        with h5py.File(self.root / "links.h5", "w") as file:
            file["own"] = h5py.ExternalLink(f"{self.url}/cube.h5", "/x")
            file["other"] = h5py.ExternalLink(f"{other.url}/cube.h5", "/x")
            for name, target in (("absolute", str(private)), ("relative", private.name)):
                file[name] = h5py.ExternalLink(target, "/x")
                virtual(file, f"virtual_{name}", [target])
                file.create_dataset(f"raw_{name}", (4,), "u1", external=[(target, 0, 4)])
            virtual(file, "virtual_other", [f"{other.url}/cube.h5"])
        url = f"{self.url}/links.h5"
        self.assertEqual(self.sum(f"{url}::/own"), [CUBE.sum()])
        self.refuse("not_allowed", "sum", f"{url}::/other")
        self.refuse("missing_source", "sum", f"{url}::/virtual_other")
        for name in ("absolute", "relative"):
            self.refuse("no_such_name", "sum", f"{url}::/{name}")
            self.refuse("missing_source", "sum", f"{url}::/virtual_{name}")
            self.refuse("missing_source", "sum", f"{url}::/raw_{name}", "--allow-external")
        self.assertEqual(other.requests, [])

    def test_a_copy_of_a_file_that_names_itself_names_the_copy(self):
        with h5py.File(self.root / "own.h5", "w") as file:
            file["x"], file["link"] = [1, 2], h5py.ExternalLink("own.h5", "/x")
        self.succeed("convert", f"{self.url}/own.h5", "-o", "copy.h5")
        with h5py.File("copy.h5") as file:
            self.assertEqual(file["link"][...].tolist(), [1, 2])

    def test_a_copy_names_the_files_that_it_needs_and_takes_none_of_their_names(self):
        with h5py.File(self.root / "master.h5", "w") as file:
            file["x"] = CUBE + 1
            virtual(file, "virtual", ["/data/cube.h5"])
        notes = self.succeed("convert", f"{self.url}/master.h5", "-o", "copy.h5")["notes"]
        self.assertIn("needs them beside it: cube.h5", str(notes))
        self.assertIn(
            "takes values from",
            self.refuse("not_allowed", "convert", f"{self.url}/master.h5", "-o", "cube.h5"),
        )

    def test_libhdf5_takes_virtual_sources_from_the_server_too(self):
        """Text is read by libhdf5, which would prefer the file at the absolute path."""
        for path, word in ((Path("words.h5").resolve(), "disk"), (self.root / "words.h5", "server")):
            with h5py.File(path, "w") as file:
                file["x"] = np.array([word], "S8")
        layout = h5py.VirtualLayout((1,), "S8")
        layout[:] = h5py.VirtualSource(Path("words.h5").resolve(), "x", (1,))
        with h5py.File(self.root / "quote.h5", "w") as file:
            file.create_virtual_dataset("x", layout)
        self.assertIn("server", str(self.succeed("show", f"{self.url}/quote.h5::/x")["preview"]))


if __name__ == "__main__":
    unittest.main()
