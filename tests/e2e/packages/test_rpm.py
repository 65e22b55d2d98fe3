"""The RPMs, built from the source RPM. They are inspected, but not installed."""

import pytest

from rig import paths
from rig.process import run_tool

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


@pytest.fixture(scope="module")
def dist(make):
    return make("rpm") / "dist"


def query(rpm, *options):
    return run_tool(["rpm", "--query", "--package", *options, rpm]).splitlines()


def test_there_are_three_with_pgdg_names_and_paths(dist, major):
    rpms = {query(rpm, "--queryformat", "%{NAME}")[0]: rpm for rpm in dist.glob("*.rpm")}
    extension, stand_in = f"pgsluice_{major}", f"pgsluice-decoderbufs_{major}"

    assert set(rpms) == {"pgsluice", extension, stand_in}
    assert {
        f"/usr/pgsql-{major}/lib/pgsluice.so",
        f"/usr/pgsql-{major}/share/extension/pgsluice.control",
    } <= set(query(rpms[extension], "--list"))
    assert f"/usr/pgsql-{major}/lib/decoderbufs.so" in query(rpms[stand_in], "--list")
    assert query(rpms[stand_in], "--conflicts") == [f"postgres-decoderbufs_{major}"]
    files = "[%{FILENAMES} %{FILEMODES:perms} %{FILEGROUPNAME} %{FILEFLAGS:fflags}\n]"
    assert "/etc/pgsluice/pgsluice.toml -rw-r----- pgsluice cn" in query(
        rpms["pgsluice"], "--queryformat", files
    )


def test_rpmlint_finds_no_error(dist):
    settings = paths.CHECKOUT / "packaging/rpm/rpmlint.toml"
    report = run_tool(["rpmlint", "--config", settings, *dist.rglob("*.rpm")])

    print(report)
    assert "4 packages" in report
    assert " 0 errors" in report
