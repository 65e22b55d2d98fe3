"""The manual's first page, with its commands run as they are written."""

import json
import os
import re
import subprocess

from rig import paths
from rig.ports import HOST
from rig.process import Process

BLOCKS = re.findall(r"```sh\n(.*?)```", (paths.CHECKOUT / "docs/first-stream.md").read_text(), re.S)


class Terminal(Process):
    """Runs a block that lasts until it is stopped."""

    def __init__(self, directory, block, variables):
        super().__init__(directory)
        self.block = block
        self.variables = variables

    def command(self):
        return ["bash", "-c", f'cd "$HOME"; exec {self.block}']

    def environment(self):
        return self.variables

    def is_ready(self):
        return "all copies are done" in self.log()


def test_the_page_leads_from_a_default_server_to_records(new_postgres, kafka, sandbox, tmp_path):
    server = new_postgres({"wal_level": "replica"})
    rules = server.data_directory / "pg_hba.conf"
    rules.write_text(f"host all cdc {HOST}/32 scram-sha-256\n{rules.read_text()}")
    db = server.create_database("shop")
    addresses, *blocks = BLOCKS
    addresses = addresses.replace("localhost:5432", f"{HOST}:{server.port}")
    addresses = addresses.replace("localhost:9092", kafka.bootstrap)
    folders = [paths.SHIPPER.parent, server.installation.bindir, os.environ["PATH"]]
    variables = server.client_environment() | {
        "PATH": os.pathsep.join(map(str, folders)),
        "HOME": str(tmp_path),
    }

    printed = {}
    shipper = None
    for block in blocks:
        if block.startswith("pgsluice run"):
            shipper = sandbox.own("terminal", lambda home, b=block: Terminal(home, b, variables))
            shipper.start()
            continue
        if block.startswith("pgsluice drop"):
            assert shipper.stop() == 0
        result = subprocess.run(
            ["bash", "-e", "-c", addresses + block],
            cwd=tmp_path,
            env=variables,
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
        )
        assert result.returncode == 0, block + result.stdout + result.stderr
        printed[" ".join(block.split()[:2])] = result.stdout
        if "restart PostgreSQL" in result.stderr:
            server.stop()
            server.start()

    assert "choose-a-password" not in printed["psql shop"] + (tmp_path / "setup.sql").read_text()
    assert "the plugin is pgsluice" in printed["pgsluice check"]
    assert json.loads(printed["pgsluice tap"])["value"]["after"] == {"id": 1, "item": "teapot"}
    values = [json.loads(line) for line in printed["kcat -C"].splitlines()]
    assert [(v["op"], v["after"]["item"]) for v in values] == [("r", "teapot"), ("u", "kettle")]
    assert re.search(r"^state +streaming", printed["pgsluice status"], re.M)
    with db:
        assert db.sql("SELECT * FROM pg_replication_slots") == []
