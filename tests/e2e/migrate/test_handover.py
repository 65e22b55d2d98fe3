"""Real Debezium stops under load, and pgsluice goes on with its settings, slot and topics."""

import pytest

from e2e.plugin.original import has_decoderbufs
from rig import history
from rig.shipper import ExitCode
from rig.topics import scan_topic
from rig.writers import Writers

SETTINGS = {
    "table.include.list": "public.t",
    "key.converter.schemas.enable": "false",
    "value.converter.schemas.enable": "false",
    "poll.interval.ms": 10,
    # It then stops in the middle of a transaction more often than not.
    "max.batch.size": 7,
    "max.queue.size": 50,
}
PGOUTPUT = {"plugin.name": "pgoutput"}
NEW_ROWS = "INSERT INTO t (id) SELECT generate_series(101, 5000)"
NEW_KEYS = f"{NEW_ROWS}; UPDATE t SET id = -id WHERE id <= 5000"
CHATTY = {"heartbeat.interval.ms": 50, "provide.transaction.metadata": "true"}


def has_new_key(kafka, topic):
    return any(b"-" in message.key() for message in scan_topic(kafka, topic))


@pytest.mark.parametrize(
    ("settings", "copies_slot", "last_statement"),
    [
        pytest.param(PGOUTPUT, False, NEW_ROWS, id="pgoutput kept"),
        pytest.param(PGOUTPUT, False, NEW_KEYS, id="amid changes of key", marks=pytest.mark.slow),
        pytest.param(
            PGOUTPUT | CHATTY, True, NEW_ROWS, id="pgoutput copied", marks=pytest.mark.slow
        ),
        pytest.param(
            {"plugin.name": "decoderbufs"}, True, NEW_ROWS, id="decoderbufs", marks=pytest.mark.slow
        ),
    ],
)
def test_switch_loses_and_repeats_nothing(
    sandbox, postgres, kafka, db, name, pgsluice, tmp_path, settings, copies_slot, last_statement
):
    if settings["plugin.name"] == "decoderbufs" and not has_decoderbufs(postgres):
        pytest.skip("decoderbufs is not installed for this PostgreSQL")
    topic, slot = f"{name}.public.t", f"{name}_pgsluice" if copies_slot else name
    db.sql(history.TABLE)
    db.sql("INSERT INTO t (id) SELECT generate_series(1, 100)")
    kafka.create_topic(topic, 3)
    debezium = sandbox.debezium(name, db, kafka, SETTINGS | settings)
    home = debezium.directory
    imported = pgsluice(
        "import-debezium", home / f"{name}.properties", "--worker", home / "worker.properties"
    )
    assert imported.returncode == ExitCode.CLEAN, imported.stderr
    (tmp_path / "imported.toml").write_text(imported.stdout)
    shipper = sandbox.shipper({"include": [str(tmp_path / "imported.toml")], "syncstatus": True})
    if copies_slot:
        shipper.variables = {"PGSLUICE_SLOT_NAME": slot, "PGSLUICE_SLOT_PLUGIN": "pgsluice"}
    adopt = ["adopt", "--from", str(home / "offsets"), *(["--copy-slot", name] * copies_slot)]

    def await_records(process, more):
        goal = sum(kafka.end_offsets(topic, 3)) + more
        process.wait_for(lambda: sum(kafka.end_offsets(topic, 3)) >= goal, "records", 90, 0.2)

    debezium.spawn()
    debezium.wait_for(lambda: sum(kafka.end_offsets(topic, 3)) == 100, "the snapshot", 120, 0.5)
    with Writers(db):
        await_records(debezium, 500)
        db.sql(last_statement)
        if last_statement == NEW_KEYS:
            debezium.wait_for(lambda: has_new_key(kafka, topic), "the first new key", 90, 0.2)
        debezium.stop(90)
        assert shipper.run_to_end(*adopt) == ExitCode.CLEAN, shipper.log()
        print(shipper.log())
        if copies_slot:
            db.sql(shipper.log().splitlines()[-1])
            assert db.confirmed_lsn(name) is None
        shipper.start()
        await_records(shipper, 500)
    db.sql("INSERT INTO t (id) VALUES (0)")
    end = db.wal_end()
    shipper.wait_for(lambda: db.confirmed_lsn(slot) >= end, "the slot to be confirmed", 90)

    messages = list(scan_topic(kafka, topic))
    records = [(message.partition(), message.key(), message.value()) for message in messages]
    result = history.audit(history.committed_history(db), records)
    assert result.faults == 0, result
    # A key that went to another partition would count as in order.
    assert len({record[:2] for record in records}) == len({record[1] for record in records})
