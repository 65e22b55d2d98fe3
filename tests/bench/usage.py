"""What a process has used so far, by the kernel's account."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil


def cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


class CpuMeter:
    """Sums over processes that may end. One that has ended counts as it was last seen."""

    def __init__(self, pids: Iterable[int]) -> None:
        self._seconds = dict.fromkeys(pids, 0.0)

    def seconds(self) -> float:
        for pid in self._seconds:
            with suppress(psutil.NoSuchProcess):
                self._seconds[pid] = cpu_seconds(pid)
        return sum(self._seconds.values())


def memory_mb(pid: int) -> float:
    return _counter(pid, "status", "VmRSS") * 1024 / 1e6


def peak_memory_mb(pid: int) -> float:
    return _counter(pid, "status", "VmHWM") * 1024 / 1e6


def bytes_written(pid: int) -> int:
    return _counter(pid, "io", "wchar")


def _counter(pid: int, file: str, name: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    [line] = (line for line in lines if line.startswith(f"{name}:"))
    return int(line.split()[1])
