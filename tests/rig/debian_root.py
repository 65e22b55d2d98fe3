"""A new, minimal Debian in a folder, from the mirror that this machine uses. Needs root."""

import shutil
import signal
from pathlib import Path

from rig.process import Command, Process, run_tool

_ENVIRONMENT = ["env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND=noninteractive"]


class DebianRoot:
    """Nothing is mounted in it, so it can be removed like any folder."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        release = run_tool(["sh", "-c", ". /etc/os-release && echo $VERSION_CODENAME"]).strip()
        query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {release}"]
        mirror = run_tool([*query, "Component: main"]).split()[0]
        run_tool(["debootstrap", "--variant=minbase", release, directory, mirror])
        # With this machine's sources, it sees the libraries that the packages were built against.
        shutil.copytree("/etc/apt", self / "/etc/apt", dirs_exist_ok=True)
        self.write("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n").chmod(0o755)
        self.write("/etc/dpkg/dpkg.cfg.d/quick", "force-unsafe-io\n")
        self.write(
            "/etc/postgresql-common/createcluster.d/none.conf", "create_main_cluster = false\n"
        )
        (self / "/dev/shm").chmod(0o1777)
        self.run("apt-get", "update")

    def __truediv__(self, path: str) -> Path:
        return self.directory / path.lstrip("/")

    def write(self, path: str, text: str) -> Path:
        file = self / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def command(self, *words: str, user: str = "root") -> Command:
        identity = [f"--reuid={user}", f"--regid={user}", "--init-groups", "--pdeathsig=QUIT"]
        return ["chroot", self.directory, *_ENVIRONMENT, "setpriv", *identity, *words]

    def run(self, *words: str, user: str = "root") -> str:
        return run_tool(self.command(*words, user=user))

    def apt(self, *words: str) -> str:
        return self.run("apt-get", "--yes", "--no-install-recommends", *words)


class Service(Process):
    """A program in the root. It is ready once it has printed the given words."""

    kill_signal = signal.SIGQUIT

    def __init__(self, directory: Path, command: Command, ready: str) -> None:
        super().__init__(directory)
        self._command = command
        self._ready = ready

    def command(self) -> Command:
        return self._command

    def is_ready(self) -> bool:
        return self._ready in self.log()
