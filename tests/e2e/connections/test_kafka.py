"""TLS, client certificates and SASL to a real broker."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import (
    AclBinding,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from rig import paths
from rig.java import QUICK_START
from rig.kafka import Broker, Kafka
from rig.pipeline import Pipeline
from rig.ports import HOST, free_port
from rig.process import run_tool
from rig.shipper import ExitCode

MODULES = "org.apache.kafka.common.security"


def librdkafka_version():
    """Of the library that the shipper loads."""
    [library] = re.findall(r"librdkafka\S* => (\S+)", run_tool(["ldd", paths.SHIPPER]))
    description = (Path(library).parent / "pkgconfig" / "rdkafka.pc").read_text()
    return tuple(map(int, re.search(r"Version: (\d+)\.(\d+)\.(\d+)", description).groups()))


@pytest.fixture(scope="module")
def secured(shared_sandbox, authority):
    """One port asks for a certificate, another for a password. The rig's own is open."""
    broker = shared_sandbox.own("kafka", lambda home: Broker(home, 1, QUICK_START))
    certificate, store = authority.issue("kafka"), broker.directory / "store.pem"
    store.write_text(certificate.key.read_text() + certificate.file.read_text())
    ports = {"PLAINTEXT": broker.port, "CONTROLLER": broker.controller_port}
    ports |= {"SSL": free_port(), "SASL_SSL": free_port()}
    jaas = "listener.name.sasl_ssl.{}.sasl.jaas.config".format
    settings = {
        "listeners": ",".join(f"{kind}://{HOST}:{port}" for kind, port in ports.items()),
        "listener.security.protocol.map": ",".join(
            f"{kind}:{kind.replace('CONTROLLER', 'PLAINTEXT')}" for kind in ports
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": store,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": authority.own.file,
        "listener.name.ssl.ssl.client.auth": "required",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:cdc;User:CN=shipper",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        jaas("plain"): f"{MODULES}.plain.PlainLoginModule required"
        ' user_cdc="right" user_limited="right";',
        jaas("scram-sha-256"): f"{MODULES}.scram.ScramLoginModule required;",
        jaas("scram-sha-512"): f"{MODULES}.scram.ScramLoginModule required;",
    }
    cluster = Kafka([broker], settings)
    cluster.start()
    for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
        user = UserScramCredentialUpsertion("cdc", ScramCredentialInfo(mechanism, 4096), b"right")
        cluster.admin.alter_user_scram_credentials([user])["cdc"].result(30)
    yield SimpleNamespace(cluster=cluster, ssl=ports["SSL"], sasl=ports["SASL_SSL"])
    broker.kill()


@pytest.fixture
def pipeline(sandbox, name, db, redis, secured, authority):
    pipeline = Pipeline(sandbox, name, db, secured.cluster, redis)
    pipeline.configure(
        {"kafka.brokers": f"{HOST}:{secured.sasl}", "kafka.tls_ca_file": str(authority.own.file)}
    )
    return pipeline


def refusal(pipeline, settings):
    return pipeline.refusal(ExitCode.CONFIGURATION, settings)


def test_broker_is_verified_and_may_ask_for_our_certificate(
    pipeline, secured, authority, stranger, assert_ships
):
    pipeline.configure({"kafka.brokers": f"{HOST}:{secured.ssl}"})
    assert "kafka.tls_cert_file" in refusal(pipeline, {})
    ours = authority.issue("shipper")
    pipeline.configure({"kafka.tls_cert_file": str(ours.file), "kafka.tls_key_file": str(ours.key)})
    assert "verify failed" in refusal(pipeline, {"kafka.tls_ca_file": str(stranger.own.file)})
    assert "No such file" in refusal(pipeline, {"kafka.tls_ca_file": "absent.crt"})
    pipeline.configure({"kafka.tls_ca_file": str(authority.own.file)})
    by_name = {
        "kafka.brokers": f"localhost:{secured.ssl}",
        "kafka.options": {"broker.address.family": "v4"},
    }
    assert "verify failed" in refusal(pipeline, by_name)

    assert_ships(pipeline, {"kafka.brokers": f"{HOST}:{secured.ssl}"})


def test_plain_login_with_transactions(pipeline, assert_ships):
    pipeline.configure({"redis.host": None, "redis.port": None})
    pipeline.configure({"kafka.sasl": "PLAIN", "kafka.user": "cdc"})

    assert "kafka.password" in refusal(pipeline, {"kafka.password": "hunter2"})
    assert "hunter2" not in pipeline.shipper.log()
    assert_ships(pipeline, {"kafka.password": "right"})


def test_the_manuals_acls_are_enough(pipeline, name, assert_ships):
    pipeline.configure({"kafka.sasl": "PLAIN", "kafka.user": "limited", "kafka.password": "right"})
    assert "ACLs" in refusal(pipeline, {})

    grants = [
        ("TOPIC", prefix, operation)
        for prefix in (f"{name}.", f"__pgsluice.{name}.")
        for operation in ("CREATE", "DESCRIBE_CONFIGS", "READ", "WRITE")
    ] + [("TRANSACTIONAL_ID", f"pgsluice.{name}.", "WRITE")]
    bindings = [
        AclBinding(kind, prefix, "PREFIXED", "User:limited", "*", operation, "ALLOW")
        for kind, prefix, operation in grants
    ]
    for made in pipeline.kafka.admin.create_acls(bindings).values():
        made.result(30)

    assert_ships(pipeline)
    assert_ships(pipeline, {"redis.host": None, "redis.port": None})


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram_works_or_the_library_is_named_as_the_cause(pipeline, mechanism, assert_ships):
    pipeline.configure({"kafka.sasl": mechanism, "kafka.user": "cdc", "kafka.password": "right"})

    if librdkafka_version() < (2, 6, 1):
        assert "Install librdkafka 2.6.1 or later" in refusal(pipeline, {})
    else:
        assert_ships(pipeline)
        assert "librdkafka" not in refusal(pipeline, {"kafka.password": "hunter2"})
