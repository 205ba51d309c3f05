"""A TCP relay on loopback that stands for a slow or broken link.

A Python test uses the class:

    with Relay(server_port, delay=0.025) as relay:      # 25 ms each way, so 50 ms for a round trip
        ... connect to 127.0.0.1:relay.port ...
        relay.cut()

Any other test runs `relay.py SERVER_PORT [DELAY]`. That prints its port, answers each line of its standard
input with one line (see `Relay.obey`), and ends when the input closes.
"""

import contextlib
import queue
import socket
import struct
import sys
import threading
import time

LOOPBACK = "127.0.0.1"


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def shut(end, how=socket.SHUT_RDWR):
    with contextlib.suppress(OSError):
        end.shutdown(how)


class Relay:
    """Passes connections on to a port of this machine. Its attributes may be changed while it runs."""

    def __init__(self, server_port, delay=0.0):
        self.server_port = server_port
        #: The seconds that each byte is held, in each direction. Throughput is not limited.
        self.delay = delay
        #: While this is set, each new connection is closed at once.
        self.refusing = False
        #: If set, all connections are cut, once, when `bytes_down` reaches it.
        self.cut_at = None
        self.connections = 0
        self.bytes_up = 0
        self.bytes_down = 0
        self._flowing = threading.Event()
        self._flowing.set()
        self._holds_only_replies = False
        self._lock = threading.RLock()
        self._open = set()
        self._listener = socket.create_server((LOOPBACK, 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self._acceptor = in_background(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        shut(self._listener)
        self._acceptor.join()
        self._listener.close()
        self.cut()
        self.resume()

    def cut(self):
        """Breaks every open connection. What is still on its way is lost."""
        with self._lock:
            for end in self._open:
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                shut(end)

    def stall(self, only_replies=False):
        """Holds bytes back until `resume`, and keeps the connections open."""
        self._holds_only_replies = only_replies
        self._flowing.clear()

    def resume(self):
        self._flowing.set()

    def obey(self, line):
        """Runs cut, stall, resume, refuse, accept, delay SECONDS or count.

        The answer is always the counts: connections, bytes to the server, and bytes from it.
        """
        match line.split():
            case ["cut" | "stall" | "resume" as action]:
                getattr(self, action)()
            case ["refuse" | "accept" as choice]:
                self.refusing = choice == "refuse"
            case ["delay", seconds]:
                self.delay = float(seconds)
            case ["count"]:
                pass
            case _:
                raise ValueError(f"The relay has no command {line!r}")
        return f"{self.connections} {self.bytes_up} {self.bytes_down}"

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                in_background(self._serve, self._listener.accept()[0])

    def _serve(self, client):
        with client, contextlib.suppress(OSError):
            if self.refusing:
                return
            with socket.create_connection((LOOPBACK, self.server_port)) as server:
                with self._lock:
                    self.connections += 1
                    self._open |= {client, server}
                threads = []
                for source, sink in ((client, server), (server, client)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    held = queue.SimpleQueue()
                    threads.append(in_background(self._receive, source, held))
                    threads.append(in_background(self._send, held, source, sink, sink is client))
                for thread in threads:
                    thread.join()
                with self._lock:
                    self._open -= {client, server}

    def _receive(self, source, held):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                held.put((time.monotonic() + self.delay, data))
        held.put((time.monotonic() + self.delay, b""))

    def _send(self, held, source, sink, is_down):
        try:
            while True:
                due, data = held.get()
                time.sleep(max(0.0, due - time.monotonic()))
                if is_down or not self._holds_only_replies:
                    self._flowing.wait()
                if not data:
                    shut(sink, socket.SHUT_WR)
                    return
                passed = self._count(len(data), is_down)
                sink.sendall(data[:passed])
                if passed < len(data):
                    self.cut()
        except OSError:
            shut(source)

    def _count(self, size, is_down):
        """Returns how many of these bytes may pass."""
        with self._lock:
            if not is_down:
                self.bytes_up += size
                return size
            if self.cut_at is not None and self.bytes_down + size > self.cut_at:
                size, self.cut_at = max(0, self.cut_at - self.bytes_down), None
            self.bytes_down += size
            return size


def main():
    with Relay(int(sys.argv[1]), *map(float, sys.argv[2:])) as relay:
        print(relay.port, flush=True)
        for line in sys.stdin:
            print(relay.obey(line), flush=True)


if __name__ == "__main__":
    main()
