"""The man page and the completion know every command and option that --help lists."""

import re

from rig import paths
from rig.process import run_tool

GENERATED = paths.SHIPPER.parent / "generated"


def completions(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))'
    script += '; _pgsluice pgsluice "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    file = paths.built(GENERATED / "pgsluice.bash", "shipper")
    return set(run_tool(["bash", "-c", script, file, "pgsluice", *words]).split())


def test_every_command_and_option_is_described_and_completed():
    page = paths.built(GENERATED / "pgsluice.1", "shipper").read_text()
    page = page.replace("\\&", "").replace("\\-", "-")
    listing = run_tool([paths.SHIPPER, "--help"]).split("Subcommands:")[1]
    commands = set(re.findall(r"(?m)^  ([a-z][a-z-]*) ", listing))
    assert "run" in commands
    assert completions("") == commands | {"--version", "--config", "--help"}
    assert completions("--config", "") == set()

    for command in commands:
        usage = run_tool([paths.SHIPPER, command, "--help"])
        options = set(re.findall(r"(?m)^  (?:-\w,)?(--[a-z-]+)", usage))
        assert completions(command, "--") == options | {"--config"}
        section = page.split(f".SS {command}\n")[1].split("\n.S")[0]
        assert all(option in section for option in options - {"--help"})
