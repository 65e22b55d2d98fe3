"""A throwaway Redis server."""

from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rig.ports import HOST, free_port
from rig.process import Command, Process


class Redis(Process):
    """Keeps its data across stop(), kill() and start(), in an append-only file."""

    def __init__(self, directory: Path, *arguments: str) -> None:
        super().__init__(directory)
        self.port = free_port()
        self._arguments = arguments

    def command(self) -> Command:
        address = ["--bind", HOST, "--port", str(self.port)]
        storage = ["--dir", str(self.directory), "--save", "", "--appendonly", "yes"]
        return ["redis-server", *address, *storage, "--appendfsync", "no", *self._arguments]

    def is_ready(self) -> bool:
        return "Ready to accept connections" in self.log()

    def client(self) -> redis.Redis:
        return redis.Redis(HOST, self.port, decode_responses=True, retry=Retry(NoBackoff(), 0))
