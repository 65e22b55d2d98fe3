"""mq-bridge, a peer written in Rust, as a process."""

import json
import sys
from pathlib import Path

from bench.arena import PUBLICATION, Lane
from rig.ports import HOST
from rig.postgres import SUPERUSER
from rig.process import Command, Process

_PROGRAM = "import json, sys, mq_bridge; mq_bridge.Route.from_config(json.loads(sys.argv[1])).run()"


class MqBridgeRoute(Process):
    def __init__(self, directory: Path, lane: Lane) -> None:
        super().__init__(directory)
        self._lane = lane

    def command(self) -> Command:
        lane = self._lane
        source = {
            "url": f"postgres://{SUPERUSER}@{HOST}:{lane.db.port}/{lane.db.name}",
            "publication": PUBLICATION,
            "slot_name": lane.name,
        }
        sink = {
            "url": lane.arena.kafka.bootstrap,
            "topic": lane.topic,
            "partition_key": "postgres.key",
            "producer_options": [["compression.type", "lz4"]],
        }
        route = {
            "batch_size": 8192,
            "concurrency": 1,
            "input": {"postgres_cdc": source},
            "output": {"kafka": sink},
        }
        return [sys.executable, "-c", _PROGRAM, json.dumps(route)]

    def is_ready(self) -> bool:
        return self._lane.db.reader_pid(self._lane.name) is not None
