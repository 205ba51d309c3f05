"""A slow link to a port on loopback: link.py PORT ROUND_TRIP_SECONDS

It holds each request for the whole round trip, and lets the system pass the answers on. The tests' relay
copies the answers, which costs more than reading them does. It prints its port, and answers each line of its
input with the number of bytes that the server has sent.
"""

import contextlib
import fcntl
import os
import socket
import sys
import threading
import time

LOOPBACK = "127.0.0.1"
PIPE_BYTES = 1 << 20
sent = []


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def pass_requests(client, server, delay):
    with contextlib.suppress(OSError):
        while request := client.recv(1 << 16):
            time.sleep(delay)
            server.sendall(request)
    with contextlib.suppress(OSError):
        server.shutdown(socket.SHUT_RDWR)


def serve(client, port, delay):
    reader, writer = os.pipe()
    with client, socket.create_connection((LOOPBACK, port)) as server, contextlib.suppress(OSError):
        with contextlib.suppress(PermissionError):  # A user may have only so many large pipes.
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        time.sleep(delay)  # Opening a connection takes a round trip too.
        in_background(pass_requests, client, server, delay)
        while size := os.splice(server.fileno(), writer, PIPE_BYTES):
            sent.append(size)
            while size:
                size -= os.splice(reader, client.fileno(), size)
    os.close(reader)
    os.close(writer)


def accept(listener, port, delay):
    while True:
        in_background(serve, listener.accept()[0], port, delay)


if __name__ == "__main__":
    listener = socket.create_server((LOOPBACK, 0), backlog=256)
    in_background(accept, listener, int(sys.argv[1]), float(sys.argv[2]))
    print(listener.getsockname()[1], flush=True)
    for _ in sys.stdin:
        print(sum(sent), flush=True)
