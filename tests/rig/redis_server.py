"""A throwaway Redis server, and a Sentinel to watch it."""

import os
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rig.ports import HOST, free_port
from rig.process import Command, Process

_PROGRAM = os.environ.get("REDIS_SERVER", "redis-server")


class Redis(Process):
    """Keeps its data across stop(), kill() and start(), in an append-only file."""

    def __init__(self, directory: Path, *arguments: str) -> None:
        super().__init__(directory)
        self.port = free_port()
        self._arguments = arguments

    def command(self) -> Command:
        address = ["--bind", HOST, "--port", str(self.port)]
        storage = ["--dir", str(self.directory), "--save", "", "--appendonly", "yes"]
        return [_PROGRAM, *address, *storage, "--appendfsync", "no", *self._arguments]

    def is_ready(self) -> bool:
        return "Ready to accept connections" in self.log()

    def client(self) -> redis.Redis:
        return redis.Redis(HOST, self.port, decode_responses=True, retry=Retry(NoBackoff(), 0))


class Sentinel(Process):
    """Promotes a replica by its own vote, a second after the master has gone."""

    def __init__(self, directory: Path, name: str, master: Redis, password: str) -> None:
        super().__init__(directory)
        self.port = free_port()
        self._config = directory / "sentinel.conf"
        self._config.write_text(
            f"bind {HOST}\nport {self.port}\nrequirepass {password}\n"
            f"sentinel monitor {name} {HOST} {master.port} 1\n"
            f"sentinel down-after-milliseconds {name} 1000\n"
            f"sentinel failover-timeout {name} 5000\n"
        )

    def command(self) -> Command:
        return [_PROGRAM, self._config, "--sentinel"]

    def is_ready(self) -> bool:
        return "+monitor" in self.log()
