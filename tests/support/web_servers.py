"""nginx and MinIO on loopback, from the folder that H5PRISM_SERVERS names.

A Python test uses the classes. Any other test runs `web_servers.py FOLDER [--s3]`. That serves the folder's
files, prints one line of JSON with the addresses, and ends when its standard input closes. With --s3 the
files are also put in the bucket "data", and the line has the AWS variables and signed URLs for them.
"""

import contextlib
import datetime
import grp
import hashlib
import hmac
import http.client
import json
import os
import pwd
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path

LOOPBACK = "127.0.0.1"


def program(name):
    return str(Path(os.environ["H5PRISM_SERVERS"], "bin", name))


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def isolated_environment(folder):
    """Variables under which a client uses no proxy, and none of the user's own AWS settings."""
    names = [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]
    return dict.fromkeys(names, "") | {
        "AWS_CONFIG_FILE": f"{folder}/config",
        "AWS_SHARED_CREDENTIALS_FILE": f"{folder}/credentials",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Server:
    """A process with a folder of its own."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()
        self._folder.cleanup()

    def start(self, command, environment, ready_path):
        log = self.folder / "output"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                if self.request("GET", ready_path)[0] == 200:
                    return
            except OSError:
                pass
            time.sleep(0.05)
        text = log.read_text()
        self.__exit__()
        raise RuntimeError(f"{command[0]} did not start: {text}")

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=120)
        try:
            connection.request(method, path, body, headers or {})
            answer = connection.getresponse()
            return answer.status, dict(answer.getheaders()), answer.read()
        finally:
            connection.close()


class Nginx(Server):
    """Serves `root` over HTTP and HTTPS. `locations` is added to the server's block of the configuration."""

    def __init__(self, root, locations=""):
        super().__init__()
        self.tls_port = free_port()
        self.tls_url = f"https://{LOOPBACK}:{self.tls_port}"
        #: The server's certificate, which is its own authority.
        self.certificate = str(self.folder / "certificate.pem")
        options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
        subprocess.run(
            [program("openssl"), *options.split(), "-addext", f"subjectAltName=IP:{LOOPBACK}"]
            + ["-keyout", self.folder / "key.pem", "-out", self.certificate],
            check=True,
            capture_output=True,
        )
        kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
        configuration = self.folder / "nginx.conf"
        configuration.write_text(f"""
            user {pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name};
            daemon off;
            master_process off;
            pid {self.folder}/pid;
            events {{ worker_connections 1000; }}
            http {{
                {" ".join(f"{kind}_temp_path {self.folder};" for kind in kinds)}
                access_log off;
                sendfile on;
                keepalive_requests 100000;
                limit_conn_zone $server_port zone=connections:64k;
                server {{
                    listen {LOOPBACK}:{self.port};
                    listen {LOOPBACK}:{self.tls_port} ssl;
                    ssl_certificate {self.certificate};
                    ssl_certificate_key {self.folder}/key.pem;
                    root "{Path(root).resolve()}";
                    location = /ready {{ return 200; }}
                    {locations}
                }}
            }}""")
        self.start([program("nginx"), "-e", "stderr", "-c", configuration], None, "/ready")


class Minio(Server):
    """An S3 server with the one bucket "data"."""

    KEY_ID = "TESTKEYID"
    SECRET = "test-secret-0123456789"
    REGION = "eu-west-2"

    def __init__(self):
        super().__init__()
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "MINIO_ROOT_USER": self.KEY_ID,
            "MINIO_ROOT_PASSWORD": self.SECRET,
            "MINIO_SITE_REGION": self.REGION,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
        }
        command = [program("minio"), "server", "--quiet", "--address", f"{LOOPBACK}:{self.port}"]
        self.start([*command, self.folder / "objects"], environment, "/minio/health/cluster")
        self.put("")

    def environment(self):
        return isolated_environment(self.folder) | {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": self.KEY_ID,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_REGION": self.REGION,
        }

    def signed_path(self, method, key):
        """The path and query of a presigned request, by version 4 of the AWS signature."""
        now = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%SZ")
        scope = f"{now[:8]}/{self.REGION}/s3/aws4_request"
        path = urllib.parse.quote(f"/data/{key}" if key else "/data")
        query = urllib.parse.urlencode(
            {
                "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
                "X-Amz-Credential": f"{self.KEY_ID}/{scope}",
                "X-Amz-Date": now,
                "X-Amz-Expires": 3600,
                "X-Amz-SignedHeaders": "host",
            }
        )
        request = f"{method}\n{path}\n{query}\nhost:{LOOPBACK}:{self.port}\n\nhost\nUNSIGNED-PAYLOAD"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = f"AWS4{self.SECRET}".encode()
        for part in [*scope.split("/"), text]:
            signature = hmac.digest(signature, part.encode(), "sha256")
        return f"{path}?{query}&X-Amz-Signature={signature.hex()}"

    def put(self, key, content=b""):
        status, _, text = self.request("PUT", self.signed_path("PUT", key), content)
        if status != 200:
            raise RuntimeError(f"MinIO did not store {key!r}: {text}")


def main():
    root = Path(sys.argv[1])
    with contextlib.ExitStack() as servers:
        web = servers.enter_context(Nginx(root))
        facts = {"http": web.url, "port": web.port, "https": web.tls_url, "certificate": web.certificate}
        if "--s3" in sys.argv[2:]:
            store = servers.enter_context(Minio())
            keys = [str(file.relative_to(root)) for file in root.rglob("*") if file.is_file()]
            for key in keys:
                store.put(key, (root / key).read_bytes())
            signed = {key: store.url + store.signed_path("GET", key) for key in keys}
            facts |= {"s3_port": store.port, "environment": store.environment(), "signed": signed}
        print(json.dumps(facts), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
