"""A role that may not read every row gets an error, never a smaller copy."""

import pytest

from e2e.snapshot.ways import both_sources_and_modes
from rig.copying_pipeline import PACED_ROWS
from rig.shipper import ExitCode

pytestmark = pytest.mark.usefixtures("table_t")

POLICY = "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id < 100)"


@pytest.fixture
def copier(copier, reader):
    copier.configure({"db.user": reader})
    return copier


def failure(copier):
    assert copier.shipper.wait() == ExitCode.CONFIGURATION, copier.shipper.log()
    assert "copied public.t" not in copier.shipper.log()
    assert "public.t" in copier.shipper.error()
    return copier.shipper.error()


@both_sources_and_modes
def test_missing_privilege_is_an_error_and_the_grant_mends_it(copier, db, reader):
    db.sql(f"GRANT SELECT (id, version) ON t TO {reader}")
    copier.shipper.spawn()

    assert "SELECT" in failure(copier)
    assert copier.records("t") == []
    db.sql(f"GRANT SELECT ON t TO {reader}")
    copier.copy()
    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}


def test_excluded_column_needs_no_privilege(copier, db, reader):
    db.sql(f"GRANT SELECT (id, version) ON t TO {reader}")
    copier.copy({"tables.exclude_columns": ["public.t.body"]})

    assert copier.rows("t") == [{"id": 2 * n + 2, "version": 0} for n in range(PACED_ROWS)]


def test_row_level_security_is_an_error_and_bypassrls_mends_it(copier, db, reader):
    db.sql(f"GRANT SELECT ON t TO {reader}; {POLICY}")
    copier.shipper.spawn()

    assert "BYPASSRLS" in failure(copier)
    assert copier.records("t") == []
    db.sql(f"ALTER ROLE {reader} BYPASSRLS")
    copier.copy()
    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}


@pytest.mark.parametrize("change", [POLICY, "REVOKE SELECT ON t FROM {}"], ids=["policy", "revoke"])
def test_right_that_is_lost_in_mid_copy_is_an_error(copier, db, reader, change):
    db.sql(f"GRANT SELECT ON t TO {reader}")
    copier.start_paced()
    db.sql(change.format(reader))

    failure(copier)
