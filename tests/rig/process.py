"""A child process that can be stopped, killed, frozen and started again, and never outlives us."""

import contextlib
import os
import pwd
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from rig.waiting import wait_until

Command = Sequence[str | Path]


def unprivileged_user() -> pwd.struct_passwd | None:
    """The account for programs that refuse to run as root; None if we are not root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def tethered(
    command: Command,
    user: pwd.struct_passwd | None = None,
    death_signal: signal.Signals = signal.SIGKILL,
) -> Command:
    """Wraps command so that the kernel signals it when the thread that started it ends."""
    identity = (
        [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"] if user else []
    )
    return ["setpriv", *identity, "--pdeathsig", death_signal.name.removeprefix("SIG"), *command]


def run_tool(command: Command, user: pwd.struct_passwd | None = None, stdin: str = "") -> str:
    """Runs a short command and returns what it printed."""
    result = subprocess.run(
        tethered(command, user),
        cwd="/",
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} exited with {result.returncode}:\n{result.stdout}")
    return result.stdout


class Process:
    """Subclasses say what to run and when it is ready. Start it from the main thread."""

    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL
    user: pwd.struct_passwd | None = None

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.log_path = directory / "output.log"
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    def command(self) -> Command:
        raise NotImplementedError

    def environment(self) -> Mapping[str, str]:
        return os.environ

    def is_ready(self) -> bool:
        return True

    def spawn(self) -> None:
        """Starts the process without waiting for it to be ready."""
        if self.is_running():
            raise RuntimeError(f"{self} is already running")
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            # In a session of its own, Ctrl-C reaches only us, and we end things in order.
            self._child = subprocess.Popen(
                tethered(self.command(), self.user, self.kill_signal),
                cwd=self.directory,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_ready(self) -> None:
        self.wait_for(self.is_ready, f"{self} to be ready", timeout_s=90)

    def start(self) -> None:
        self.spawn()
        self.wait_ready()

    def stop(self, timeout_s: float = 30) -> int:
        """Asks for a clean shutdown and returns the exit code."""
        self._started().send_signal(self.stop_signal)
        return self.wait(timeout_s)

    def kill(self) -> None:
        """Ends the process as a crash would. Does nothing if it is not running."""
        if self.is_running():
            self._started().send_signal(self.kill_signal)
            self.thaw()
            self.wait()

    def freeze(self) -> None:
        self._signal_family(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal_family(signal.SIGCONT)

    def wait(self, timeout_s: float = 30) -> int:
        """Waits for the process to end and returns its exit code."""
        wait_until(lambda: not self.is_running(), f"{self} to exit", timeout_s, interval_s=0.005)
        return self._started().returncode

    def wait_for[T](
        self,
        condition: Callable[[], T | None],
        what: str,
        timeout_s: float = 30,
        interval_s: float = 0.02,
    ) -> T:
        """Like wait_until, but fails at once, with the log, if this process ends."""

        def checked() -> T | None:
            result = condition()
            if not result and not self.is_running():
                raise RuntimeError(
                    f"{self} exited with {self._started().returncode} while we were waiting"
                    f" for {what}:\n{self.log()[-4000:]}"
                )
            return result

        return wait_until(checked, what, timeout_s, interval_s)

    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int:
        return self._started().pid

    def log(self) -> str:
        """What the process has printed since it was last started."""
        with self.log_path.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def __str__(self) -> str:
        return self.directory.name

    def _started(self) -> subprocess.Popen[bytes]:
        if self._child is None:
            raise RuntimeError(f"{self} was never started")
        return self._child

    def _signal_family(self, number: signal.Signals) -> None:
        # PostgreSQL's backends each have their own process group, so signal them one by one.
        self._started().send_signal(number)
        if self.is_running():
            for child in psutil.Process(self.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.send_signal(number)
