"""A loopback proxy that makes a server seem far away, without limiting the bandwidth."""

import contextlib
import queue
import socket
import threading
import time
from typing import Self

from rig.ports import HOST

_CHUNK_BYTES = 1 << 20


class Delay:
    """Forwards port to target_port, until the with block ends."""

    def __init__(self, port: int, target_port: int, round_trip_s: float) -> None:
        self._target_port = target_port
        self._one_way_s = round_trip_s / 2
        self._listener = socket.create_server((HOST, port))
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection((HOST, self._target_port))
                for source, sink in ((client, server), (server, client)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    line: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
                    threading.Thread(target=self._take, args=(source, line), daemon=True).start()
                    threading.Thread(target=_give, args=(line, sink), daemon=True).start()

    def _take(self, source: socket.socket, line: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        with contextlib.suppress(OSError):
            while chunk := source.recv(_CHUNK_BYTES):
                line.put((time.monotonic() + self._one_way_s, chunk))
        line.put((0, b""))


def _give(line: queue.SimpleQueue[tuple[float, bytes]], sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for due, chunk in iter(line.get, (0, b"")):
            time.sleep(max(due - time.monotonic(), 0))
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
