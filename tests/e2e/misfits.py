"""Clients that misbehave, each once. The hostile test and the soak both run them at their own daemon."""

import contextlib
import random
import socket
import struct
from collections.abc import Callable

from harness import PATIENCE_S, framed
from websocket_client import UPGRADE

HELLO = framed({"type": "hello", "protocol": 1, "encodings": ["compact"]})
CAMERA = framed({"type": "camera", "eye": [0, 6, 40], "forward": [0, 0, -1]})

Misfit = Callable[[socket.socket, random.Random], None]


def read_until(link: socket.socket, word: bytes) -> None:
    seen = b""
    while word not in seen:
        more = link.recv(65536)
        assert more, f"the connection ended with no {word!r}"
        seen = seen[-64:] + more


def trickle(link: socket.socket, dice: random.Random) -> None:
    over_http = dice.random() < 0.5
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in UPGRADE if over_http else HELLO + CAMERA:
        link.send(bytes([byte]))
    read_until(link, b"101 Switching" if over_http else b"\xa5frame")


def reset_in_mid_frame(link: socket.socket, dice: random.Random) -> None:
    link.sendall(HELLO + CAMERA + CAMERA[: dice.randrange(1, len(CAMERA))])
    read_until(link, b"welcome")
    link.recv(dice.randrange(1, 200))
    link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def garbage(link: socket.socket, dice: random.Random) -> None:
    noise = dice.randbytes(dice.randrange(8, 5000))
    link.sendall(dice.choice([b"", HELLO, UPGRADE, b"GET /", HELLO + struct.pack(">I", len(noise))]) + noise)
    link.shutdown(socket.SHUT_WR)
    while link.recv(65536):
        pass


def flood(link: socket.socket, dice: random.Random) -> None:
    asked = {"type": dice.choice(["stats", "pins", "whistle"]), "pins": [{"tree": 0}], "id": 1}
    link.sendall(HELLO + framed(asked) * 20_000)
    read_until(link, b"too_fast")


MISFITS: list[Misfit] = [trickle, reset_in_mid_frame, garbage, flood]


def run(misfit: Misfit, port: int, dice: random.Random) -> None:
    forgiven = [ConnectionError] if misfit is garbage else []
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as link, contextlib.suppress(*forgiven):
        misfit(link, dice)


def stall(port: int) -> socket.socket:
    """Asks for far more than it will ever read. The caller closes it."""
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    link.connect(("127.0.0.1", port))
    link.sendall(HELLO + CAMERA + framed({"type": "mesh", "id": 1, "model": 0}) * 20)
    return link
