"""The steps that docs/high-availability.md gives for pg_upgrade."""

import os
import shutil

import pytest

from e2e.delivery.marks import slow
from rig.postgres import SUPERUSER, Postgres
from rig.process import run_tool
from rig.shipper import ExitCode


def upgrade(sandbox, old, installation):
    new = sandbox.own("postgres", lambda home: Postgres(home, installation, {}))
    # This writes its settings, which pg_upgrade checks against the old slots.
    new.start()
    new.stop()
    for server in (old, new):
        with (server.data_directory / "pg_hba.conf").open("a") as rules:
            rules.write("local all all trust\n")
        # pg_ctl runs the server that lies beside it, and only the private one has the extension.
        pg_ctl = server.program("pg_ctl")
        if pg_ctl.is_symlink():
            original = pg_ctl.resolve()
            pg_ctl.unlink()
            shutil.copy(original, pg_ctl)
    work = new.directory / "upgrade"
    work.mkdir()
    if new.user:
        os.chown(work, new.user.pw_uid, new.user.pw_gid)
    servers = [
        *("-b", old.installation.bindir, "-d", old.data_directory, "-p", str(old.port)),
        *("-B", new.installation.bindir, "-D", new.data_directory, "-P", str(new.port)),
    ]
    run_tool(["env", "-C", work, new.program("pg_upgrade"), "-U", SUPERUSER, *servers], new.user)
    new.start()
    return new


@slow
@pytest.mark.parametrize(
    ("old_version", "new_version", "keeps_slot"), [(16, 17, False), (17, 18, True)]
)
def test_the_manuals_steps_lose_and_repeat_nothing(
    stream_from, sandbox, installation, old_version, new_version, keeps_slot
):
    old = sandbox.postgres({}, installation(old_version))
    stream = stream_from(old)
    stream.db.sql("CREATE EXTENSION pgsluice")
    stream.start({"syncstatus": False})
    stream.ship(stream.insert(100), "UPDATE t SET v = 'old'")
    old.stop()
    stream.stop()
    if new_version >= 18:
        # From that version on initdb enables them, and pg_upgrade needs both sides to agree.
        run_tool([old.program("pg_checksums"), "--enable", "-N", old.data_directory], old.user)

    new = upgrade(sandbox, old, installation(new_version))
    stream.db = new.database()
    assert (stream.confirmed_lsn() is not None) == keeps_slot
    assert "another cluster" in stream.refusal(ExitCode.POSSIBLE_GAP, {"db.port": new.port})
    assert stream.shipper.run_to_end("adopt", "--accept-gap") == ExitCode.CLEAN
    stream.db.sql("UPDATE t SET v = 'new'")

    stream.start({"syncstatus": True})
    stream.assert_exact()
    stream.crash()
    stream.assert_exact()
