"""The shipper as an operator meets it: commands beside a running one, and its HTTP pages."""

import http.client
import json
import subprocess
from pathlib import Path
from typing import Any

from rig import paths
from rig.ports import HOST, free_port
from rig.postgres import environment_without_libpq
from rig.process import tethered
from rig.shipper import Shipper, to_toml


def pgsluice(*arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        tethered([paths.built(paths.SHIPPER, "shipper"), *arguments]),
        env=environment_without_libpq(),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=90,
        check=False,
    )


def command(shipper: Shipper, *words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs on the shipper's settings, whether or not that is running."""
    shipper.config_path.write_text(to_toml(shipper.settings))
    return pgsluice(*words, "--config", shipper.config_path, stdin=stdin)


def status(shipper: Shipper) -> Any:
    result = command(shipper, "status", "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


class Pages:
    """Gives a shipper that has not started a port, and fetches from it."""

    def __init__(self, shipper: Shipper) -> None:
        self.shipper = shipper
        self.port = free_port()
        shipper.settings["http.listen"] = f"{HOST}:{self.port}"

    def get(self, path: str, method: str = "GET") -> tuple[int, str]:
        """The code is 0 while nothing listens."""
        connection = http.client.HTTPConnection(HOST, self.port, timeout=20)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except ConnectionRefusedError:
            return 0, ""
        finally:
            connection.close()

    def codes(self) -> tuple[int, int]:
        return self.get("/healthz")[0], self.get("/readyz")[0]

    def wait_for(self, text: str) -> None:
        """Until /healthz has this in its body."""
        self.shipper.wait_for(lambda: text in self.get("/healthz")[1], f"/healthz to say {text}")

    def metrics(self) -> dict[str, float]:
        """By name and labels as they are served, without the label of the slot."""
        slot = f'slot="{self.shipper.settings["slot.name"]}"'
        lines = self.get("/metrics")[1].splitlines()
        series = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {
            name.replace(f"{{{slot}}}", "").replace(f"{slot},", ""): float(value)
            for name, _, value in series
        }
