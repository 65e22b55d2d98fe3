"""Runs a command with libpq's variables pointing at a throwaway server that has the extension."""

import argparse
import subprocess
import sys

from rig.sandbox import Sandbox, run_program


def main(sandbox: Sandbox) -> int:
    parser = argparse.ArgumentParser(prog="python -m rig.with_postgres", description=__doc__)
    parser.add_argument("-c", dest="settings", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    server = sandbox.postgres(dict(setting.split("=", 1) for setting in options.settings))
    command = [options.program, *options.arguments]
    code = subprocess.run(command, env=server.client_environment(), check=False).returncode
    if code != 0:
        print(f"The end of the server's log:\n{server.log()[-4000:]}", file=sys.stderr)
    return code


if __name__ == "__main__":
    run_program(main)
