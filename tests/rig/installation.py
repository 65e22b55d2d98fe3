"""A private PostgreSQL installation that has the built extension in it.

The server finds its libraries and extensions relative to its own executable. So a copy of that one
file, in a tree that mirrors the real installation, can be given an extension without touching the
original.
"""

import os
import re
import shutil
from pathlib import Path

from rig.process import run_tool, unprivileged_user


class Installation:
    def __init__(self, root: Path, pg_config: str, staged_extension: Path | None) -> None:
        """staged_extension is the DESTDIR of the extension's `make install`."""
        self._root = root
        bindir, libdir, pkglibdir, sharedir = map(
            Path,
            run_tool([pg_config, "--bindir", "--libdir", "--pkglibdir", "--sharedir"]).splitlines(),
        )
        self.bindir = self._private(bindir)
        self.pkglibdir = self._private(pkglibdir)
        # A server that does not know this setting would not start with it.
        self.has_plugin_allow_list = (
            "output_plugin_libraries" in (sharedir / "postgresql.conf.sample").read_text()
        )

        self.bindir.mkdir(parents=True)
        for program in ("postgres", "initdb"):
            shutil.copy(bindir / program, self.bindir)
            if (bindir.parent / "conda-meta").is_dir():
                self._repoint(self.bindir / program, bindir.parent)
        if staged_extension:
            shutil.copytree(staged_extension, root, dirs_exist_ok=True)
        for directory in (sharedir / "extension", sharedir, pkglibdir, bindir):
            self._mirror(directory)
        # A relocatable build finds its shared libraries through ../lib.
        if libdir.parent == bindir.parent:
            self._mirror(libdir)
        _open_to_everyone(root)

    def _private(self, path: Path) -> Path:
        return self._root / path.relative_to("/")

    def _repoint(self, program: Path, prefix: Path) -> None:
        """Puts our root before the paths in a program from conda, which ignores where it lies.

        conda installs it in the same way, so each path is followed by spare zero bytes.
        """
        root = bytes(self._root)
        path = re.escape(bytes(prefix)) + rb"/[^\0]*"
        pattern = rb"(%s)\0{%d}(?=\0)" % (path, len(root))
        program.write_bytes(re.sub(pattern, lambda found: root + found[1], program.read_bytes()))

    def _mirror(self, directory: Path) -> None:
        """Adds what directory has and its private twin lacks, except an installed pgsluice."""
        twin = self._private(directory)
        twin.mkdir(parents=True, exist_ok=True)
        can_link = _server_can_reach(directory)
        for entry in directory.iterdir():
            target = twin / entry.name
            if entry.name.startswith("pgsluice") or os.path.lexists(target) or not entry.exists():
                continue
            if can_link:
                target.symlink_to(entry)
            elif entry.is_dir():
                shutil.copytree(entry, target, ignore_dangling_symlinks=True)
            else:
                shutil.copy(entry, target)


def _server_can_reach(directory: Path) -> bool:
    real = directory.resolve()
    return unprivileged_user() is None or all(
        step.stat().st_mode & 0o001 for step in (real, *real.parents)
    )


def _open_to_everyone(root: Path) -> None:
    """Undoes a strict umask, which would lock the server's user out."""
    for parent, _, files in os.walk(root):
        for path in (Path(parent), *(Path(parent, name) for name in files)):
            if not path.is_symlink():
                path.chmod(0o755)
