"""Objects in S3. Every test names its own endpoint on loopback."""

import threading
import unittest
from pathlib import Path

import h5py
from http_case import CUBE, HttpCase, cube_bytes, web_servers

NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


class S3Test(HttpCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.store = cls.enterClassContext(web_servers.Minio())
        cls.aws = cls.store.environment()
        cls.store.put("cube.h5", cls.cube)

    def test_keys_of_any_spelling(self):
        for key in ("cube.h5", "run 1/a+b=c&d?[e]%41é#.h5"):
            self.store.put(key, self.cube)
            self.assert_cube(f"s3://data/{key}", **self.aws)

    def test_a_link_leads_to_an_object_beside_it(self):
        with h5py.File("master.h5", "w") as file:
            file["x"] = h5py.ExternalLink("../../../cube.h5", "/x")
            file["other"] = h5py.ExternalLink("s3://other/cube.h5", "/x")
        self.store.put("runs/master.h5", Path("master.h5").read_bytes())
        self.assert_cube("s3://data/runs/master.h5", **self.aws)
        self.refuse("not_allowed", "sum", "s3://data/runs/master.h5::/other", **self.aws)

    def test_a_presigned_url(self):
        url = self.store.url + self.store.signed_path("GET", "cube.h5")
        self.assert_cube(url)
        self.assertNotIn("X-Amz", self.refuse("file_io", "ls", url + "0"))

    def test_the_bucket_s_region_is_found(self):
        self.assert_cube("s3://data/cube.h5", **self.aws | {"AWS_REGION": "us-west-1"})

    def test_wrong_keys(self):
        for change, cause in (
            ({"AWS_SECRET_ACCESS_KEY": "hushhush"}, "SignatureDoesNotMatch"),
            ({"AWS_ACCESS_KEY_ID": "hushhush"}, "InvalidAccessKeyId"),
            (NO_KEYS, "hold no keys"),
        ):
            message = self.refuse("file_io", "ls", "s3://data/cube.h5", **self.aws | change)
            self.assertIn(cause, message)
            self.assertNotIn("hushhush", message)
        self.assertIn("NoSuchKey", self.refuse("file_io", "ls", "s3://data/absent.h5", **self.aws))
        for name, change in (
            ("s3://data", {}),
            ("s3://data/../other/cube.h5", {}),
            ("s3://me:hushhush@data/cube.h5", {}),
            ("s3://data/cube.h5", {"AWS_SECRET_ACCESS_KEY": ""}),
            ("s3://data/cube.h5", {"AWS_PROFILE": "absent"}),
        ):
            self.assertNotIn("hushhush", self.refuse("invalid_argument", "ls", name, **self.aws | change))

    def test_profiles_in_the_shared_files(self):
        Path("credentials").write_text(
            "[default]\naws_access_key_id = wrong\naws_secret_access_key = wrong\n"
            f"[lab]\n# A remark\naws_access_key_id={self.store.KEY_ID}\n"
            f"aws_secret_access_key = {self.store.SECRET}\n"
        )
        Path("config").write_text(
            "[profile lab]\nregion = eu-west-2\n[profile tool]\ncredential_process = touch ran\n"
        )
        files = (
            self.aws | NO_KEYS | {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
        )
        self.assert_cube("s3://data/cube.h5", **files | {"AWS_PROFILE": "lab", "AWS_REGION": ""})
        self.assertIn("InvalidAccessKeyId", self.refuse("file_io", "ls", "s3://data/cube.h5", **files))
        self.assertIn(
            "no keys", self.refuse("file_io", "ls", "s3://data/cube.h5", **files | {"AWS_PROFILE": "tool"})
        )
        self.assertFalse(Path("ran").exists())

    def test_keys_are_not_sent_on_to_another_server(self):
        target = self.mock()
        first = self.mock(lambda request: (307, {"Location": f"{target.url}/f.h5"}, b""))
        self.assert_cube(
            "s3://data/f.h5", **self.aws | {"AWS_ENDPOINT_URL": first.url, "AWS_SESSION_TOKEN": "hush"}
        )
        self.assertEqual(first.requests[0].headers["x-amz-security-token"], "hush")
        for request in target.requests:
            self.assertNotRegex(str(request.headers), "(?i)authorization|x-amz")

    def test_a_replaced_object(self):
        self.store.put("changing.h5", self.cube)
        replaced = threading.Event()

        # It passes the client on to MinIO, and replaces the object once it has been opened.
        def answer(request):
            if request.first and not replaced.is_set():
                self.store.put("changing.h5", newer)
                replaced.set()
            headers = {
                name: request.headers[name] for name in ("Range", "If-Match") if name in request.headers
            }
            return self.store.request("GET", self.store.signed_path("GET", "changing.h5"), None, headers)

        newer = cube_bytes(".", CUBE + 1)
        self.refuse("file_changed", "sum", f"{self.mock(answer).url}::/x")


if __name__ == "__main__":
    unittest.main()
