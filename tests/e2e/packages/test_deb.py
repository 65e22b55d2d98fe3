"""The Debian packages: their contents, and their life on a machine with no compiler."""

import os
import re
import shutil
import stat

import pytest

from rig.database import Database
from rig.debian_root import DebianRoot, Service
from rig.ports import HOST, free_port
from rig.process import run_tool
from rig.shipper import minimal_settings, to_toml
from rig.topics import read_topic

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

CONFIG = "/etc/pgsluice/pgsluice.toml"


@pytest.fixture(scope="module")
def debs(make):
    return {deb.name.split("_")[0]: deb for deb in (make("deb") / "dist").glob("*.deb")}


@pytest.fixture(scope="module")
def root(shared_sandbox):
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    return DebianRoot(shared_sandbox.directory / "root")


def test_there_are_three_and_lintian_finds_no_error(debs, major):
    extension = f"postgresql-{major}-pgsluice"
    assert set(debs) == {"pgsluice", extension, f"{extension}-decoderbufs"}
    conflicts = run_tool(["dpkg-deb", "--field", debs[f"{extension}-decoderbufs"], "Conflicts"])
    assert conflicts.strip() == f"postgresql-{major}-decoderbufs"
    print(run_tool(["lintian", "--fail-on", "error", *debs.values()]))


def next_release(deb, folder):
    """The same package with a higher version and another sample configuration."""
    run_tool(["dpkg-deb", "--raw-extract", deb, folder / "next"])
    control, sample = folder / "next/DEBIAN/control", folder / f"next{CONFIG}"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+next", control.read_text()))
    sample.write_text(sample.read_text() + "# A new line.\n")
    run_tool(["dpkg-deb", "-Znone", "--build", folder / "next", folder / "next.deb"])


def start_postgres(root, sandbox, major):
    port, programs = free_port(), f"/usr/lib/postgresql/{major}/bin"
    data = ("-D", "/var/lib/postgresql/data")
    root.run(
        f"{programs}/initdb", "--no-sync", "--auth=trust", "-E", "UTF8", *data, user="postgres"
    )
    settings = f"port = {port}\nlisten_addresses = '{HOST}'\nwal_level = logical\n"
    settings += "unix_socket_directories = ''\nfsync = off\n"
    if "output_plugin_libraries" in (root / f"{data[1]}/postgresql.conf").read_text():
        settings += "output_plugin_libraries = 'pgsluice, decoderbufs'\n"
    root.write(f"{data[1]}/postgresql.conf", settings)
    command = root.command(f"{programs}/postgres", *data, user="postgres")
    server = sandbox.own("postgres", lambda home: Service(home, command, "ready to accept"))
    server.start()
    return server, Database("postgres", port, f"host={HOST} port={port} user=postgres")


def assert_private(root):
    group = int(root.run("id", "--group", "pgsluice"))
    for path, mode in (("/etc/pgsluice", 0o2750), (CONFIG, 0o640)):
        status = (root / path).stat()
        assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (0, group, mode)


def test_install_ship_upgrade_and_remove(debs, root, major, sandbox, kafka, name):
    for deb in debs.values():
        shutil.copy(deb, root / "/tmp")
    root.apt("install", *(f"/tmp/{deb.name}" for deb in debs.values()))
    assert not [
        tool for tool in ("cc", "gcc", "g++", "make") if (root / f"/usr/bin/{tool}").exists()
    ]
    assert_private(root)
    assert not list((root / "/etc/systemd").rglob("pgsluice*"))

    server, db = start_postgres(root, sandbox, major)
    db.sql("CREATE EXTENSION pgsluice; CREATE TABLE t (id int PRIMARY KEY)")
    db.sql("SELECT pg_create_logical_replication_slot('debezium', 'decoderbufs')")
    settings = to_toml(minimal_settings(name, db, kafka, None))
    root.write(CONFIG, settings)
    unit = (root / "/lib/systemd/system/pgsluice.service").read_text()
    command = root.command(*re.search(r"ExecStart=(.*)", unit)[1].split(), user="pgsluice")
    shipper = sandbox.own("shipper", lambda home: Service(home, command, "streaming from"))

    def ship(row):
        shipper.start()
        db.sql("INSERT INTO t VALUES (%s)", row)
        shipper.wait_for(lambda: len(read_topic(kafka, f"{name}.public.t")) >= row, "the row")
        assert shipper.stop() == 0

    ship(1)
    next_release(debs["pgsluice"], root / "/tmp")
    root.apt("-o", "Dpkg::Options::=--force-confdef", "install", "/tmp/next.deb")
    assert root.run("dpkg-query", "--show", "pgsluice").strip().endswith("+next")
    assert (root / CONFIG).read_text() == settings
    assert_private(root)
    ship(2)
    assert [r.key for r in read_topic(kafka, f"{name}.public.t")] == [{"id": 1}, {"id": 2}]

    db.close()
    server.stop()
    root.apt("remove", *debs)
    assert (root / CONFIG).read_text() == settings
    root.apt("purge", "pgsluice")
    for folder in ("/etc", "/usr"):
        assert not list((root / folder).rglob("*pgsluice*"))


def test_systemd_accepts_the_units_and_rates_them_as_hardened(debs, tmp_path):
    run_tool(["dpkg-deb", "--extract", debs["pgsluice"], tmp_path])
    units = list(tmp_path.rglob("pgsluice*.service"))
    assert len(units) == 2
    for unit in units:
        unit.write_text(unit.read_text().replace("=/usr/bin/", f"={tmp_path}/usr/bin/"))
        assert run_tool(["systemd-analyze", "verify", "--man=no", unit]) == ""
        rating = run_tool(["systemd-analyze", "security", "--offline=yes", "--threshold=20", unit])
        print(rating.splitlines()[-1])
