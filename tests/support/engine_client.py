"""Speaks to `h5prism-cli serve` as the window does. engine/protocol describes the frames and the encoding."""

import enum
import io
import os
import queue
import struct
import subprocess

from relay import in_background

HEADER = struct.Struct("=IIQ")
PATIENCE_SECONDS = 90

Kind = enum.IntEnum(
    "Kind",
    "REQUEST CANCEL RESTART WAIT SKIP COMMIT REPLY PARTIAL PROGRESS FAILURE LOG SLOW ORDER STATE PROMPT",
    start=0,
)
Phase = enum.IntEnum("Phase", "CONNECTING NEEDS_ENGINE COPYING LOST CONNECTED STALLED FAILED", start=0)
Action = enum.IntEnum("Action", "CONNECT DISCONNECT COPY_ENGINE ANSWER", start=0)
Prompt = enum.IntEnum("Prompt", "SECRET YES_OR_NO NOTICE", start=0)


def length(count):
    return bytes([count]) if count < 128 else bytes([count & 127 | 128]) + length(count >> 7)


def text(value):
    data = os.fsencode(value)
    return length(len(data)) + data


def items(*encoded):
    return length(len(encoded)) + b"".join(encoded)


def numbers(*values):
    return items(*(struct.pack("=Q", value) for value in values))


def source(file, path="/"):
    return text(file) + text(path) + b"\0\0"


def frame_cut(file, path, index, height, width):
    """One frame of a stack."""
    ranges = (index, 1, 1, True), (0, height, 1, False), (0, width, 1, False)
    return source(file, path) + items(*(struct.pack("=QQq?", *each) for each in ranges)) + items() + bytes(3)


def frame_request(file, path, index, *shape):
    """The body of a request for its picture, with a pixel for each element."""
    query = frame_cut(file, path, index, *shape) + numbers(0, 0) + numbers(*shape) * 2 + bytes(3)
    return items(query) + b"\1"


class Reader(io.BytesIO):
    def byte(self):
        return self.read(1)[0]

    def length(self):
        byte = self.byte()
        return byte if byte < 128 else byte - 128 + (self.length() << 7)

    def text(self):
        return os.fsdecode(self.read(self.length()))


class Refused(Exception):
    """A request failed."""


class EngineClient:
    def __init__(self, cli, environment):
        self.process = subprocess.Popen(
            [cli, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | environment
        )
        self._last_id = 0
        self._arriving = queue.SimpleQueue()
        #: The frames that have come and were not taken, as (kind, id, payload).
        self.frames = []
        self._listener = in_background(self._listen)

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE_SECONDS)
        self._listener.join()
        self.process.stdout.close()

    def send(self, kind, number=0, payload=b""):
        self.process.stdin.write(HEADER.pack(len(payload), kind, number) + payload)
        self.process.stdin.flush()

    def ask(self, name, body=b"", host="", drafts=()):
        self._last_id += 1
        settings = struct.pack("=?Q?", False, 0, True)
        self.send(
            Kind.REQUEST, self._last_id, text(name) + settings + text(body) + items(*drafts) + text(host)
        )
        return self._last_id

    def reply(self, number):
        """Waits for the answer to a request, and raises its failure."""
        kind, _, payload = self.take(lambda kind, of, _: of == number and kind in (Kind.REPLY, Kind.FAILURE))
        if kind == Kind.FAILURE:
            raise Refused(Reader(payload[1:]).text())
        return payload

    def run(self, *request, **options):
        return self.reply(self.ask(*request, **options))

    def order(self, host, action, answer=""):
        self.send(Kind.ORDER, 0, text(host) + bytes([action]) + text(answer))

    def await_phase(self, host, phase):
        """The message of the next such state."""
        return self._await_about(host, Kind.STATE, phase)

    def await_prompt(self, host, kind):
        return self._await_about(host, Kind.PROMPT, kind)

    def take(self, is_wanted):
        while not (found := [frame for frame in self.frames if is_wanted(*frame)]):
            self.frames.append(self._arriving.get(timeout=PATIENCE_SECONDS))
        self.frames.remove(found[0])
        return found[0]

    def _await_about(self, host, wanted, code):
        start = text(host) + bytes([code])
        *_, payload = self.take(lambda kind, _, payload: kind == wanted and payload.startswith(start))
        return Reader(payload[len(start) :]).text()

    def _listen(self):
        while header := self.process.stdout.read(HEADER.size):
            size, kind, number = HEADER.unpack(header)
            self._arriving.put((kind, number, self.process.stdout.read(size)))
