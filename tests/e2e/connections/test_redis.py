"""TLS, users, Unix sockets and Sentinel, to Redis or to what REDIS_SERVER names."""

from rig.checkpoint import redis_key
from rig.pipeline import Pipeline
from rig.ports import HOST, free_port
from rig.redis_server import Sentinel
from rig.shipper import ExitCode
from rig.waiting import wait_until

# As in docs/security.md.
GRANTS = ["~pgsluice:*", "+eval", "+@hash", "+select", "+del"]


def test_server_is_verified_and_may_ask_for_our_certificate(
    sandbox, name, db, kafka, authority, stranger, assert_ships
):
    port, theirs = free_port(), authority.issue("redis")
    server = sandbox.redis(
        *("--tls-port", str(port), "--tls-ca-cert-file", str(authority.own.file)),
        *("--tls-cert-file", str(theirs.file), "--tls-key-file", str(theirs.key)),
    )
    pipeline = Pipeline(sandbox, name, db, kafka, server)

    def refusal(settings):
        return pipeline.refusal(ExitCode.CONFIGURATION, settings)

    assert "verify failed" in refusal({"redis.port": port, "redis.tls": True})
    assert "verify failed" in refusal({"redis.tls_ca_file": str(stranger.own.file)})
    assert "No such file" in refusal({"redis.tls_ca_file": "absent.crt"})
    assert "certificate required" in refusal({"redis.tls_ca_file": str(authority.own.file)})
    ours = authority.issue("shipper")
    pipeline.configure({"redis.tls_cert_file": str(ours.file)})
    assert "redis.tls_key_file" in refusal({"redis.tls_key_file": str(theirs.key)})
    pipeline.configure({"redis.tls_key_file": str(ours.key)})
    assert "hostname mismatch" in refusal({"redis.host": "localhost"})

    assert_ships(pipeline, {"redis.host": HOST})
    assert server.client().exists(redis_key(pipeline))

    by_name = authority.issue("named", "DNS:localhost")
    server.client().config_set("tls-cert-file", str(by_name.file), "tls-key-file", str(by_name.key))
    assert "IP address mismatch" in refusal({})
    assert_ships(pipeline, {"redis.host": "localhost"})


def test_user_with_few_rights_on_a_unix_socket(sandbox, name, db, kafka, assert_ships):
    socket = sandbox.directory / "redis.sock"
    server = sandbox.redis("--unixsocket", str(socket), "--user", "cdc", "on", ">right", *GRANTS)
    pipeline = Pipeline(sandbox, name, db, kafka, server)
    pipeline.configure({"redis.socket": str(socket), "redis.user": "cdc", "redis.db": 3})
    pipeline.configure({"redis.host": None, "redis.port": free_port()})

    assert "redis.user" in pipeline.refusal(ExitCode.CONFIGURATION, {"redis.password": "hunter2"})
    assert_ships(pipeline, {"redis.password": "right"})
    assert server.client().info("keyspace")["db3"]["keys"] == 1


def test_password_is_not_echoed_by_a_server_without_auth(sandbox, name, db, kafka):
    pipeline = Pipeline(sandbox, name, db, kafka, sandbox.redis("--rename-command", "AUTH", ""))

    assert "unknown command" in pipeline.refusal(
        ExitCode.CONFIGURATION, {"redis.password": "hunter2"}
    )
    assert "hunter2" not in pipeline.shipper.log()


def test_shipper_follows_a_sentinel_failover(sandbox, name, db, kafka):
    master = sandbox.redis("--repl-diskless-sync-delay", "0")
    replica = sandbox.redis("--replicaof", HOST, str(master.port))
    wait_until(lambda: replica.client().info()["master_link_status"] == "up", "the replica")
    sentinel = sandbox.own("sentinel", lambda home: Sentinel(home, "main", master, "watch"))
    sentinel.start()
    db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    pipeline = Pipeline(sandbox, name, db, kafka, None)
    pipeline.configure({"redis.sentinels": [f"{HOST}:{sentinel.port}"]})

    def refusal(settings):
        return pipeline.refusal(ExitCode.CONFIGURATION, settings)

    assert "redis.sentinel_password" in refusal({"redis.sentinel_master": "other"})
    assert 'no master named "other"' in refusal({"redis.sentinel_password": "watch"})

    sentinels = [f"{HOST}:{free_port()}", f"{HOST}:{sentinel.port}"]
    pipeline.start({"redis.sentinel_master": "main", "redis.sentinels": sentinels})
    pipeline.ship("INSERT INTO t VALUES (1)")
    sentinel.wait_for(lambda: "+slave" in sentinel.log(), "Sentinel to know the replica")
    master.kill()
    pipeline.ship("INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)", timeout_s=60)

    assert pipeline.rows("t") == [{"id": 1}, {"id": 2}, {"id": 3}]
    assert replica.client().info()["role"] == "master"
