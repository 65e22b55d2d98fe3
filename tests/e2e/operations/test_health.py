"""Health over HTTP and towards systemd, and the log."""

import contextlib
import json
import socket
import time

import pytest

from rig.operator import Pages, command, status
from rig.shipper import ExitCode
from rig.waiting import wait_until

pytestmark = pytest.mark.usefixtures("table_t")

STALL_S = 2
IMPATIENT = {"http.stall_timeout_ms": STALL_S * 1000}


class Systemd:
    """Stands where the service manager would, and keeps what it is told."""

    def __init__(self, shipper):
        path = str(shipper.directory / "notify")
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(path)
        self.socket.settimeout(30)
        shipper.variables |= {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "2000000"}

    def wait_for(self, state):
        """Returns the lines of the next message that has this state."""
        return wait_until(
            lambda: (
                (text := self.socket.recv(4096).decode()).startswith(f"STATUS={state}")
                and text.splitlines()
            ),
            f"the state {state}",
        )

    def close(self):
        self.socket.close()


@pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])
def test_an_idle_stream_and_a_standby_stay_well(pipeline, sandbox, plugin):
    pages = Pages(pipeline.shipper)
    pipeline.start(IMPATIENT | {"slot.plugin": plugin, "syncstatus": False})
    standby = sandbox.shipper(dict(pipeline.shipper.settings))
    assert "cannot listen" in command(standby, "run").stderr
    standby_pages = Pages(standby)
    with contextlib.closing(Systemd(standby)) as systemd:
        standby.spawn()
        assert {"READY=1", "WATCHDOG=1"} <= set(systemd.wait_for("standby"))

    until = time.monotonic() + STALL_S
    while time.monotonic() < until:
        assert pages.codes() == standby_pages.codes() == (200, 200)
        time.sleep(0.2)
    assert pages.metrics()["pgsluice_lag_seconds"] == 0
    assert status(standby)["state"] == "standby"
    pipeline.stop()
    standby_pages.wait_for("streaming")


def test_a_stream_that_waits_for_kafka_is_ill_until_it_moves(either_mode, db, kafka):
    pages = Pages(either_mode.shipper)
    either_mode.start(IMPATIENT)
    either_mode.ship("INSERT INTO t VALUES (1, 'a')")
    [broker] = kafka.brokers
    broker.freeze()
    try:
        db.sql("INSERT INTO t VALUES (2, 'b')")
        pages.wait_for("stalled")
        assert pages.codes() == (503, 503)
        metrics = pages.metrics()
    finally:
        broker.thaw()

    assert metrics["pgsluice_healthy"] == 0
    assert metrics["pgsluice_lag_seconds"] >= STALL_S * 0.9
    assert metrics["pgsluice_lag_bytes"] > 0
    pages.wait_for("streaming")
    assert pages.codes() == (200, 200)


def test_an_outage_is_ill_but_only_a_hang_starves_the_watchdog(pipeline, db, sandbox):
    shipper, redis = pipeline.shipper, sandbox.redis()
    pages = Pages(shipper)
    hang = "while not io.open('release') do os.execute('sleep 0.1') end"
    pipeline.configure(IMPATIENT | {"redis.port": redis.port, "script.allow_processes": True})
    pipeline.configure({"script.allow_files": True})
    pipeline.configure({"script.body": f"function Process() {hang} end"})
    with contextlib.closing(Systemd(shipper)) as systemd:
        with db.connect() as other, other.transaction():
            other.execute("SELECT pg_current_xact_id()")
            shipper.spawn()
            assert "READY=1" not in systemd.wait_for("starting")
            assert pages.get("/readyz")[0] == 503
            assert systemd.wait_for("stalled")[1:] == ["WATCHDOG=1", "EXTEND_TIMEOUT_USEC=10000000"]
        assert systemd.wait_for("streaming")[1:] == ["READY=1", "WATCHDOG=1"]

        db.sql("INSERT INTO t VALUES (1, 'a')")
        assert systemd.wait_for("stalled")[1:] == []
        assert pages.codes() == (503, 503)
        redis.stop()
        (shipper.directory / "release").touch()
        assert systemd.wait_for("retrying")[1:] == ["WATCHDOG=1"]
    assert pages.codes() == (503, 503)

    redis.start()
    pages.wait_for("streaming")
    assert "Redis" in status(shipper)["last_error"]["message"]


def test_a_json_log_is_quiet_and_holds_no_secret_or_value(pipeline, db):
    db.sql('CREATE TABLE "a""\nb" (id int PRIMARY KEY, v text)')
    pages = Pages(pipeline.shipper)
    pipeline.configure({"kafka.options": {"message.max.bytes": 10_000}})
    pipeline.start({"log.format": "json", "db.password": "hunter2"})
    pipeline.ship("INSERT INTO t VALUES (0, 'private')")
    quiet = pipeline.shipper.log()
    pipeline.ship(*(f"INSERT INTO t VALUES ({i}, 'private')" for i in range(1, 50)))
    served = pages.get("/status")[1] + pages.get("/metrics")[1]
    assert pipeline.shipper.log() == quiet

    db.sql("""INSERT INTO "a""\nb" VALUES (1, repeat('private', 3000))""")
    assert pipeline.shipper.wait() == ExitCode.UNDELIVERABLE
    log = pipeline.shipper.log()
    *_, last = map(json.loads, log.splitlines())
    assert (list(last), last["level"]) == (["time", "level", "message", "hint"], "error")
    assert 'public.a"\nb' in last["message"]
    assert [word for word in ("hunter2", "private") if word in log + served] == []
