"""A Kafka broker that can also be reached through a proxy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rig.java import QUICK_START
from rig.kafka import Broker, Kafka
from rig.ports import HOST, free_port
from rig.proxy import Proxy
from rig.sandbox import Sandbox


@contextmanager
def proxied_kafka(
    sandbox: Sandbox, settings: Mapping[str, object] | None = None
) -> Iterator[tuple[Kafka, Proxy]]:
    """A client that bootstraps from the proxy's port stays behind the proxy. The rig's do not."""
    broker = sandbox.own("kafka", lambda home: Broker(home, 1, QUICK_START))
    behind = free_port()
    with Proxy(behind) as proxy:
        direct = f"PLAINTEXT://{HOST}:{broker.port},CONTROLLER://{HOST}:{broker.controller_port}"
        listeners = {
            "listeners": f"{direct},PROXIED://{HOST}:{behind}",
            "advertised.listeners": f"{direct},PROXIED://{HOST}:{proxy.port}",
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT"
            ),
        }
        kafka = Kafka([broker], {**listeners, **(settings or {})})
        kafka.start()
        yield kafka, proxy
