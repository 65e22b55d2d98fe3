"""A throwaway certificate authority."""

import os
from dataclasses import dataclass
from pathlib import Path

from rig.process import run_tool, unprivileged_user


@dataclass(frozen=True)
class Certificate:
    file: Path
    key: Path


class Authority:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        directory.mkdir()
        directory.chmod(0o755)
        self.own = self._make("authority", directory.name, "-addext", "keyUsage=keyCertSign")

    def issue(self, name: str, valid_for: str = "IP:127.0.0.1") -> Certificate:
        signer = ["-CA", str(self.own.file), "-CAkey", str(self.own.key)]
        extensions = ["-addext", f"subjectAltName={valid_for}"]
        return self._make(name, name, *signer, *extensions, "-addext", "basicConstraints=CA:FALSE")

    def issue_for_postgres(self) -> Certificate:
        """The server refuses a key that its own user does not own."""
        certificate = self.issue("postgres")
        if user := unprivileged_user():
            os.chown(certificate.key, user.pw_uid, user.pw_gid)
        return certificate

    def _make(self, stem: str, subject: str, *options: str) -> Certificate:
        made = Certificate(self.directory / f"{stem}.crt", self.directory / f"{stem}.key")
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        files = ["-out", str(made.file), "-keyout", str(made.key)]
        run_tool(["openssl", "req", "-x509", "-subj", f"/CN={subject}", *key, *files, *options])
        made.file.chmod(0o644)
        return made
