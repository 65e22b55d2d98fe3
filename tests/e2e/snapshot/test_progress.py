"""How a copy shows its progress."""

import os
import pty
import re
import select
import subprocess
from contextlib import contextmanager

import pytest

from rig.process import tethered
from rig.shipper import to_toml
from rig.waiting import wait_until

pytestmark = pytest.mark.usefixtures("table_t")

PROGRESS = r"public\.t.*\d+%.*rows/s.*left"


@contextmanager
def on_a_terminal(shipper):
    """Runs the shipper. Yields a function that returns all that it has shown so far."""
    shipper.config_path.write_text(to_toml(shipper.settings))
    ours, theirs = pty.openpty()
    environment = {**shipper.environment(), "TERM": "xterm"}
    child = subprocess.Popen(
        tethered(shipper.command()), stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    )
    shown = bytearray()

    def screen():
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return shown.decode(errors="replace")

    try:
        yield screen
    finally:
        child.kill()
        child.wait()
        os.close(ours)
        os.close(theirs)


def test_terminal_shows_a_bar_that_is_redrawn_with_rate_and_time_left(copier, db):
    db.sql("ANALYZE t")
    copier.configure({"snapshot.max_rows_per_second": 20})

    with on_a_terminal(copier.shipper) as screen:

        def shares():
            frames = re.split(r"\r(?!\n)", screen())
            bars = [frame for frame in frames if re.search(PROGRESS, frame) and "\n" not in frame]
            return [int(re.search(r"(\d+)%", bar)[1]) for bar in bars]

        wait_until(lambda: len(set(shares())) >= 2, "the bar to move")
        assert shares() == sorted(shares())


@pytest.mark.slow
def test_log_gets_a_plain_line_now_and_then(copier, db):
    db.sql("ANALYZE t")
    copier.start({"snapshot.max_rows_per_second": 4})
    copier.shipper.wait_for(lambda: re.search(PROGRESS, copier.shipper.log()), "progress", 70)

    log = copier.shipper.log()
    assert len(re.findall(PROGRESS, log)) == 1
    assert not re.search(r"[\r\x1b]", log)
