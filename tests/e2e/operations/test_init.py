"""`pgsluice init`."""

import stat
import subprocess
from urllib.parse import quote

import pytest

from rig.operator import pgsluice
from rig.ports import HOST
from rig.shipper import ExitCode

USUAL = {"--db": "postgresql://cdc:hunter2@localhost/shop", "--brokers": "a:1", "--tables": "t"}


def init(file, options=None, *flags):
    words = [word for option in (USUAL | (options or {})).items() for word in option]
    return pgsluice("init", "--config", file, *words, *flags)


def test_odd_names_stay_text_and_only_the_named_tables_are_granted(postgres, db, kafka, tmp_path):
    role = f"{db.name} o'b\"rien\\ :x"
    db.sql("""CREATE SCHEMA "é; x"; CREATE TABLE "é; x"."it's ""a" (id int PRIMARY KEY);
              CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id);
              CREATE TABLE part PARTITION OF p DEFAULT; CREATE TABLE private (id int)""")
    file = tmp_path / "new folder" / "a.toml"
    url = f"postgresql://{quote(role, safe='')}@{HOST}:{db.port}/{db.name}"
    tables = "p, é; x.it's \"a"
    result = init(file, {"--db": url, "--brokers": kafka.bootstrap, "--tables": tables})
    assert result.returncode == 0, result.stderr

    def psql(database):
        command = [postgres.program("psql"), "-X", postgres.conninfo(database)]
        script = result.stdout.encode()
        return subprocess.run(command, input=script, capture_output=True, check=False).returncode

    assert psql("postgres") != 0
    assert db.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", role) == []
    assert [psql(db.name), psql(db.name)] == [0, 0]
    granted = "SELECT table_name FROM information_schema.table_privileges WHERE grantee = %s"
    assert sorted(db.sql(granted, role)) == [("it's \"a",), ("p",), ("part",)]
    checked = pgsluice("check", "--config", file)
    assert checked.returncode == 0, checked.stdout
    assert "2 table(s)" in checked.stdout


def test_a_sample_is_replaced_and_settings_only_with_force(tmp_path):
    file = tmp_path / "a.toml"
    file.write_text("# A sample.\n[db]\n# url = ''\n" * 100)
    file.chmod(0o644)
    first = init(file)
    written = file.read_text()

    assert first.returncode == 0
    assert "hunter2" in written
    assert "sample" not in written
    assert "hunter2" not in first.stdout + first.stderr
    assert file.stat().st_mode & stat.S_IRWXO == 0
    assert init(file, {"--tables": "other"}).returncode == ExitCode.CONFIGURATION
    assert file.read_text() == written
    assert init(file, {"--tables": "other"}, "--force").returncode == 0
    assert '"public.other"' in file.read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"--db": "mysql://cdc:hunter2@localhost/shop"}, "libpq URL"),
        ({"--db": "postgresql://localhost"}, "role and a database"),
        ({"--db": "postgresql://cdc@localhost/a%0Ab"}, "control character"),
        ({"--tables": "a\n[script]"}, "control character"),
        ({"--tables": ","}, "--tables"),
        ({"--prefix": "a b"}, "--prefix"),
        ({"--slot": "A"}, "slot name"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, options, words):
    result = init(tmp_path / "a.toml", options)

    assert result.returncode == ExitCode.CONFIGURATION
    assert words in result.stderr
    assert "hunter2" not in result.stderr
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])
