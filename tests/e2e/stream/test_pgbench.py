"""A realistic load, from end to end."""

from rig.pgbench import Pgbench
from rig.replay import Event

TABLES = ["pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history", "copied"]
CLIENTS = 8
TRANSACTIONS_PER_CLIENT = 500
COPIED_ROWS = 20_000


def test_pgbench_with_a_copy_and_a_restart_replays_to_the_tables(either_mode, postgres, sandbox):
    pipeline, db = either_mode, either_mode.db

    def pgbench(*arguments):
        load = sandbox.own("pgbench", lambda home: Pgbench(home, postgres, db, arguments))
        load.start()
        return load

    def history_length():
        return db.value("SELECT count(*) FROM pgbench_history")

    db.sql("CREATE TABLE copied (id int PRIMARY KEY, v text)")
    for table in TABLES:
        pipeline.kafka.create_topic(pipeline.topic(table), partitions=6)
    pipeline.start({"syncstatus": None})

    # Drop, create, add the keys, and only then generate: rows written before a key have none.
    assert pgbench("--initialize", "--init-steps=dtpg").wait() == 0
    mix = pgbench(f"--client={CLIENTS}", f"--transactions={TRANSACTIONS_PER_CLIENT}", "--rate=2000")
    mix.wait_for(lambda: history_length() >= 500, "the mix to get going")
    db.copy_in("copied", "".join(f"{n}\trow {n}\n" for n in range(COPIED_ROWS)))

    # Holding the one branch row keeps the mix from finishing before the restart has begun.
    with db.connect() as holder, holder.transaction():
        holder.execute("SELECT * FROM pgbench_branches FOR UPDATE")
        assert history_length() < CLIENTS * TRANSACTIONS_PER_CLIENT
        pipeline.stop()
    pipeline.start()
    assert mix.wait(timeout_s=120) == 0, mix.log()

    db.sql("INSERT INTO copied VALUES (-1, 'last')")
    pipeline.shipper.wait_for(
        lambda: any(record.key_bytes == b'{"id":-1}' for record in pipeline.records("copied")),
        "the last row",
    )
    pipeline.stop()

    for table in TABLES:
        pipeline.assert_replays(table)
    # A replay alone would not notice an update that is lost or repeated and then overwritten.
    for table in ("pgbench_accounts", "pgbench_branches", "pgbench_tellers"):
        ops = [Event.of(record.value).op for record in pipeline.records(table)]
        assert ops.count("u") == CLIENTS * TRANSACTIONS_PER_CLIENT
