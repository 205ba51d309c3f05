"""A real sshd on loopback, behind a relay, with its own keys and configuration in a temporary folder.

A Python test uses the class:

    with SshServer(cli) as server:
        subprocess.run([cli, "ls", "ssh://far/data/run.h5"], env=os.environ | server.environment)

Under that environment every host name leads to this server, and nothing of the user's ~/.ssh is read.

Any other test runs `sshd.py CLI`. That prints one line of JSON with the `environment`, the `home` folder
and the relay's `port`, answers each line of its standard input with one line (see `SshServer.obey`), and ends
when the input closes. Where no server can run, that line has only the reason, as `skip`.
"""

import getpass
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from relay import LOOPBACK, Relay, in_background, shut

SERVERS = os.environ.get("H5PRISM_SERVERS")


def program(name):
    return f"{SERVERS}/bin/{name}"


def as_ordinary_user(passwd, words):
    """As root, sshd needs a system account, so it runs as an ordinary user of a private namespace."""
    if os.geteuid() != 0:
        return words
    inner = 'mount --bind "$0" /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", inner, passwd, *words]


def reason_to_skip():
    """Why no server can run here, or None."""
    if not SERVERS:
        return "H5PRISM_SERVERS names no folder with bin/sshd"
    trial = subprocess.run(as_ordinary_user("/etc/passwd", ["true"]), capture_output=True, text=True)
    if trial.returncode != 0:
        return f"As root, the tests of ssh need user namespaces: {trial.stderr.strip()}"
    return None


def write_script(path, text):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class SshServer:
    def __init__(self, cli):
        self._temporary = tempfile.TemporaryDirectory(prefix="h5prism-sshd-")
        self.folder = Path(self._temporary.name)
        self.cli = os.path.abspath(cli)
        #: The user's home folder on the host. Its file `startup` runs at each login.
        self.home = self.folder / "home"
        #: The program that the host finds as h5prism-cli.
        self.engine = self.folder / "host-bin/h5prism-cli"
        for name in "home", "host-bin", "bin", "config":
            (self.folder / name).mkdir()
        (self.home / "startup").touch()
        self.engine.symlink_to(self.cli)

        self.user = "tester" if os.geteuid() == 0 else getpass.getuser()
        self._sessions = []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.relay = Relay(self._listener.getsockname()[1])
        self._configure()
        self.new_host_key()
        self.trust_host_key()
        self.new_user_key()
        self._acceptor = in_background(self._accept)
        self.environment = {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "XDG_CONFIG_HOME": str(self.folder / "config"),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.relay.close()
        shut(self._listener)
        self._acceptor.join()
        self._listener.close()
        for session in self._sessions:
            session.kill()
            session.wait()
        self._temporary.cleanup()

    def new_host_key(self):
        self._make_key("host_key")

    def trust_host_key(self, trusts=True):
        key = (self.folder / "host_key.pub").read_text()
        (self.folder / "known_hosts").write_text(f"test-server {key}" if trusts else "")

    def new_user_key(self, passphrase="", is_authorised=True):
        key = self._make_key("user_key", passphrase)
        if is_authorised:
            (self.folder / "authorized_keys").write_text(key)

    def engines(self):
        """The process numbers of the engines and workers that run on the host."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                is_here = f"HOME={self.home}".encode() in (process / "environ").read_bytes().split(b"\0")
                if is_here and b"\0serve\0" in (process / "cmdline").read_bytes():
                    found.append(int(process.name))
            except OSError:
                continue
        return found

    def obey(self, line):
        """Runs a command of the relay, or one of those below. `engines` is answered with their number."""
        match line.split():
            case ["engines"]:
                return str(len(self.engines()))
            case ["remove-engine"]:
                self.engine.unlink()
            case ["wrong-key"]:
                self.new_user_key(is_authorised=False)
            case ["passphrase", passphrase]:
                self.new_user_key(passphrase)
            case ["change-host-key"]:
                self.new_host_key()
            case ["forget-host-key"]:
                self.trust_host_key(False)
            case _:
                return self.relay.obey(line)
        return "done"

    def _make_key(self, name, passphrase=""):
        key = self.folder / name
        key.unlink(missing_ok=True)
        words = ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", key]
        subprocess.run([program("ssh-keygen"), *words], check=True)
        return key.with_suffix(".pub").read_text()

    def _configure(self):
        folder = self.folder
        (folder / "passwd").write_text(f"{self.user}:*:1000:1000::{self.home}:/bin/sh\n")
        write_script(folder / "login", 'cd && . ./startup; eval "$SSH_ORIGINAL_COMMAND"')
        (folder / "sshd_config").write_text(f"""
            HostKey {folder}/host_key
            AuthorizedKeysFile {folder}/authorized_keys
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            SetEnv HOME={self.home} PATH={folder}/host-bin:/usr/bin:/bin
            ForceCommand {folder}/login
        """)
        (folder / "ssh_config").write_text(f"""
            HostName {LOOPBACK}
            Port {self.relay.port}
            User {self.user}
            HostKeyAlias test-server
            UserKnownHostsFile {folder}/known_hosts
            GlobalKnownHostsFile /dev/null
            UpdateHostKeys no
            IdentityFile {folder}/user_key
            IdentitiesOnly yes
            IdentityAgent none
        """)
        write_script(folder / "bin/ssh", f'exec {shlex.quote(program("ssh"))} -F {folder}/ssh_config "$@"')

    def _accept(self):
        """Starts an sshd for each connection, as inetd would, so that it needs no port of its own."""
        words = [program("sshd"), "-i", "-f", self.folder / "sshd_config", "-E", self.folder / "sshd.log"]
        words = as_ordinary_user(self.folder / "passwd", words)
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                return
            with connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sessions.append(subprocess.Popen(words, stdin=connection, stdout=connection))


def main():
    if reason := reason_to_skip():
        print(json.dumps({"skip": reason}))
        return
    with SshServer(sys.argv[1]) as server:
        facts = {"environment": server.environment, "home": str(server.home), "port": server.relay.port}
        print(json.dumps(facts), flush=True)
        for line in sys.stdin:
            print(server.obey(line), flush=True)


if __name__ == "__main__":
    main()
