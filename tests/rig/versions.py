"""The other major versions of PostgreSQL that `make stage-version-N` prepares."""

from rig import paths
from rig.installation import Installation
from rig.sandbox import Sandbox


def installation_of(sandbox: Sandbox, version: int) -> Installation | None:
    """A private installation of that version with the extension; None if it is not prepared."""
    pg_config = paths.CHECKOUT / "build" / "postgres" / str(version) / "bin" / "pg_config"
    extension = paths.BUILD / "versions" / str(version) / "stage"
    if not (pg_config.exists() and extension.exists()):
        return None
    return Installation(sandbox.directory / f"installation-{version}", str(pg_config), extension)
