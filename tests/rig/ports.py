"""Free loopback ports that stay free while their server is down."""

import random
import socket

HOST = "127.0.0.1"

# Below Linux's ephemeral range, where an outgoing connection could take a stopped server's port.
_CANDIDATES = range(20000, 32000)

# One abstract socket per port keeps other rigs on the machine off it until this process ends.
_claims: list[socket.socket] = []


def free_port() -> int:
    for port in random.SystemRandom().sample(_CANDIDATES, 200):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0pgsluice-rig-port-{port}")
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise OSError(f"found no free port on {HOST}")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
