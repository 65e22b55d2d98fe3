"""A loopback TCP proxy that fails as a network does."""

import contextlib
import errno
import socket
import threading
from dataclasses import dataclass
from typing import Self

from rig.ports import HOST, free_port

_CHUNK_BYTES = 1 << 16


@dataclass(eq=False)
class _Link:
    client: socket.socket
    server: socket.socket
    abandoned: bool = False
    closed: bool = False


class Proxy:
    """Forwards its own port to target_port, until the with block ends."""

    def __init__(self, target_port: int) -> None:
        self.port = free_port()
        self.dropped_reply_bytes = 0
        self.held_request_bytes = 0
        self._target_port = target_port
        self._listener = socket.create_server((HOST, self.port))
        self._links: set[_Link] = set()
        self._changed = threading.Condition()
        self._is_cut = False
        self._drops_replies = False
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.reset()

    def cut(self) -> None:
        """Forwards nothing and closes nothing. What was sent meanwhile arrives after mend()."""
        with self._changed:
            self._is_cut = True

    def drop_replies(self) -> None:
        """Lets requests through and loses the replies, until mend()."""
        with self._changed:
            self._drops_replies = True
            self.dropped_reply_bytes = 0

    def abandon(self) -> None:
        """Silences the present connections, even after mend(), and lets new ones through."""
        with self._changed:
            self.held_request_bytes = 0
            for link in self._links:
                link.abandoned = True

    def retransmit(self) -> None:
        """Delivers what the abandoned connections held, and waits for their peers to close them.

        A kernel keeps retrying what a closed socket has left unsent, at ever longer intervals. So
        after a cut, a dead process's last request can arrive long after its successor's first.
        """
        with self._changed:
            late = [link for link in self._links if link.abandoned]
            for link in late:
                link.abandoned = False
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: all(link.closed for link in late), 30):
                raise TimeoutError("an abandoned connection is still in use")

    def reset(self) -> None:
        """Closes the present connections."""
        with self._changed:
            for link in list(self._links):
                self._close(link)

    def mend(self) -> None:
        with self._changed:
            # A stream that lacks some of its bytes cannot go on.
            if self._drops_replies:
                self.reset()
            self._is_cut = self._drops_replies = False
            self._changed.notify_all()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            if server.connect_ex((HOST, self._target_port)) != 0:
                return
            link = _Link(client, server)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._changed:
                self._links.add(link)
            replies = threading.Thread(target=self._pump, args=(link, server, client), daemon=True)
            replies.start()
            self._pump(link, client, server)
            replies.join()
            with self._changed:
                self._close(link)

    def _pump(self, link: _Link, source: socket.socket, sink: socket.socket) -> None:
        while True:
            try:
                chunk = source.recv(_CHUNK_BYTES)
            except OSError:
                chunk = b""
            with self._changed:
                if self._is_cut or link.abandoned:
                    self._hold(link, source, len(chunk))
                if link.closed:
                    return
                if chunk and self._drops_replies and source is link.server:
                    self.dropped_reply_bytes += len(chunk)
                    continue
            try:
                if not chunk:
                    sink.shutdown(socket.SHUT_WR)
                    return
                sink.sendall(chunk)
            except OSError:
                with self._changed:
                    self._close(link)
                return

    def _hold(self, link: _Link, source: socket.socket, size: int) -> None:
        """Waits out a cut, which the news that a peer has gone cannot cross either."""
        if source is link.client:
            self.held_request_bytes += size
        self._changed.wait_for(lambda: link.closed or not (self._is_cut or link.abandoned))
        # Across a real cut these bytes would still be in the sender's kernel, which discards them
        # if the sender aborts the connection instead of closing it.
        if source.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == errno.ECONNRESET:
            self._close(link)

    def _close(self, link: _Link) -> None:
        link.closed = True
        self._links.discard(link)
        for end in (link.client, link.server):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._changed.notify_all()
