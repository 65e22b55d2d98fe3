"""The servers that all contestants share, and the ways to reach them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from bench.delay import Delay
from bench.workloads import Workload
from rig.certificates import Authority
from rig.kafka import Broker, Kafka
from rig.ports import HOST, free_port
from rig.registry import Registry
from rig.sandbox import Sandbox
from rig.shipper import Settings

DISTANCE_MS = 20

_POSTGRES = {
    "shared_buffers": "512MB",
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1h",
    "max_locks_per_transaction": "1024",
}
_BROKER_JAVA = ("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")


@dataclass
class Access:
    """What each program needs to be told, to take a workload's way to the servers."""

    shipper: Settings = field(default_factory=dict)
    debezium: Settings = field(default_factory=dict)


class Servers:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._authority = Authority(sandbox.directory / "authority")
        self._certificate = self._authority.issue("server")
        self._redis_tls, self._kafka_tls, self._kafka_near, self._kafka_far = (
            free_port() for _ in range(4)
        )
        own = self._authority.issue_for_postgres()
        self.postgres = sandbox.postgres(
            _POSTGRES | {"ssl_cert_file": str(own.file), "ssl_key_file": str(own.key)}
        )
        self.redis = sandbox.redis(
            *("--tls-port", str(self._redis_tls), "--tls-auth-clients", "no"),
            *("--tls-cert-file", str(self._certificate.file)),
            *("--tls-key-file", str(self._certificate.key)),
        )

    @cached_property
    def kafka(self) -> Kafka:
        broker = self._sandbox.own("kafka", lambda home: Broker(home, 1, _BROKER_JAVA))
        store = broker.directory / "store.pem"
        store.write_text(self._certificate.key.read_text() + self._certificate.file.read_text())
        direct = (
            f"PLAINTEXT://{HOST}:{broker.port},CONTROLLER://{HOST}:{broker.controller_port},"
            f"SSL://{HOST}:{self._kafka_tls}"
        )
        listeners = {
            "listeners": f"{direct},FAR://{HOST}:{self._kafka_near}",
            "advertised.listeners": f"{direct},FAR://{HOST}:{self._kafka_far}",
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,FAR:PLAINTEXT"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": store,
        }
        kafka = Kafka([broker], listeners)
        kafka.start()
        return kafka

    @contextmanager
    def access(self, workload: Workload) -> Iterator[Access]:
        with ExitStack() as stack:
            access = Access()
            if workload.network == "tls":
                access = stack.enter_context(self._over_tls())
            elif workload.network == "far":
                stack.enter_context(Delay(self._kafka_far, self._kafka_near, DISTANCE_MS / 1000))
                access = _to_broker(self._kafka_far)
            if workload.shipper_settings.get("output.encoding") == "avro":
                access.shipper["registry.url"] = stack.enter_context(Registry()).url
            access.shipper |= workload.shipper_settings
            access.debezium |= workload.debezium_settings
            yield access

    @contextmanager
    def _over_tls(self) -> Iterator[Access]:
        authority = str(self._authority.own.file)
        access = _to_broker(self._kafka_tls)
        access.shipper |= {
            "db.sslmode": "verify-full",
            "db.sslrootcert": authority,
            "kafka.tls_ca_file": authority,
            "redis.port": self._redis_tls,
            "redis.tls_ca_file": authority,
        }
        access.debezium |= {
            "database.sslmode": "verify-full",
            "database.sslrootcert": authority,
            "producer.override.security.protocol": "SSL",
            "producer.override.ssl.truststore.type": "PEM",
            "producer.override.ssl.truststore.location": authority,
        }
        # Only for now, since every client takes TLS where the server offers it.
        self._set_postgres_tls("on")
        yield access
        self._set_postgres_tls("off")

    def _set_postgres_tls(self, state: str) -> None:
        with self.postgres.database() as db:
            db.sql(f"ALTER SYSTEM SET ssl = {state}")
            db.sql("SELECT pg_reload_conf()")


def _to_broker(port: int) -> Access:
    address = f"{HOST}:{port}"
    return Access({"kafka.brokers": address}, {"producer.override.bootstrap.servers": address})
