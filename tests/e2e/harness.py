"""A real daemon on a loopback port of its own, and clients that speak to it over real sockets."""

import contextlib
import csv
import http.client
import json
import math
import os
import shutil
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgpack

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SOUGH_BIN", ROOT / "build/bin"))
PATIENCE_S = 240  # Only ends a test that would hang; nothing is asserted of time.
FOCAL_PX = 1080 / (2 * math.tan(math.radians(30)))

ONE_TREE = """sough: 1
seed: 3
wind: {speed: 5, direction: 270, turbulence: 0.3}
trees:
  - {species: birch, at: [0, 0], height: 12}
"""
THREE_TREES = (
    ONE_TREE + "  - {species: birch, at: [6, -4], heading: 90}\n  - {species: birch, at: [-5, -70]}\n"
)

Message = dict[str, Any]
Tips = dict[tuple[int, int, int], list[float]]


def framed(message: Any) -> bytes:
    body: bytes = msgpack.packb(message)
    return struct.pack(">I", len(body)) + body


def sough(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (BIN / "sough", *arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)


def solver_version() -> int:
    return int((ROOT / "sim/solver/solver.h").read_text().split("#define SOLVER_VERSION")[1].split()[0])


def read_tips(lines: Iterable[str], only_ends: bool = False) -> Tips:
    """Far ends by tick, tree and joint. With `only_ends`, those of childless segments."""
    rows = list(csv.DictReader(lines))
    parents = {(row["tree"], row["parent"]) for row in rows} if only_ends else set()
    return {
        (int(row["tick"]), int(row["tree"]), int(row["joint"])): [float(row[axis]) for axis in "xyz"]
        for row in rows
        if (row["tree"], row["joint"]) not in parents
    }


def rms(values: Iterable[float]) -> float:
    squares = [value * value for value in values]
    return math.sqrt(sum(squares) / len(squares))


def errors_px(drawn: Tips, full: Tips, eye: list[float]) -> list[float]:
    """Tree 0's error at each tick of `full`."""
    by_tick: dict[int, list[float]] = {}
    for key, tip in full.items():
        if key[1] == 0:
            error_px = math.dist(drawn[key], tip) * FOCAL_PX / max(1, math.dist(eye, tip))
            by_tick.setdefault(key[0], []).append(error_px)
    return [rms(errors) for errors in by_tick.values()]


def wait_until(condition: Callable[[], object]) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)


def http_get(port: int, path: str, **headers: str) -> tuple[int, str]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def read_metrics(port: int) -> dict[str, float]:
    rows = [line.rsplit(" ", 1) for line in http_get(port, "/metrics")[1].splitlines() if line[0] != "#"]
    return {name: float(value) for name, value in rows}


class Client:
    def __init__(self, port: int, receive_bytes: int = 0) -> None:
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE_S)
        if receive_bytes:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_bytes)
        self.socket.connect(("127.0.0.1", port))
        self.stream = self.socket.makefile("rb")
        self.received: list[bytes] = []
        self.last_id = 0

    def close(self) -> None:
        # Wakes any thread that is reading, which holds the stream's lock.
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RD)
        self.stream.close()
        self.socket.close()

    def send(self, message_type: str, **keys: Any) -> None:
        self.socket.sendall(framed({"type": message_type, **keys}))

    def read_body(self) -> bytes:
        return self.stream.read(int.from_bytes(self.stream.read(4), "big"))

    def next(self) -> Message:
        self.received.append(self.read_body())
        if not self.received[-1]:
            raise EOFError("the daemon closed the connection")
        message: Message = msgpack.unpackb(self.received[-1])
        return message

    def until(self, *types: str) -> list[Message]:
        messages = [self.next()]
        while messages[-1]["type"] not in types:
            messages.append(self.next())
        return messages

    def greet(self, token: str | None = None) -> Message:
        """The welcome, or the goodbye that came in its place."""
        self.send("hello", protocol=1, token=token)
        return self.until("welcome", "goodbye")[-1]

    def exchange(self, message_type: str, **keys: Any) -> list[Message]:
        """Everything up to the request's answer, which is last."""
        self.last_id += 1
        self.send(message_type, id=self.last_id, **keys)
        messages = self.until("reply", "error")
        assert messages[-1]["id"] == self.last_id
        return messages

    def ask(self, message_type: str, **keys: Any) -> Message:
        return self.exchange(message_type, **keys)[-1]

    def step(self, ticks: int) -> list[Message]:
        return [message for message in self.exchange("step", ticks=ticks) if message["type"] == "frame"]

    def look_from(self, distance_m: float, **keys: Any) -> None:
        self.send("camera", eye=[0, 6, distance_m], forward=[0, 0, -1], **keys)

    def follow(self, count: int) -> list[Message]:
        """The next frames, each acknowledged."""
        frames = []
        for _ in range(count):
            frames.append(self.until("frame")[-1])
            self.send("ack", frame=frames[-1]["frame"])
        return frames


class DaemonTest(unittest.TestCase):
    """Whatever a test starts is stopped, and a daemon must then exit with 0, as sanitizers see to."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.scene = self.folder / "scene.yaml"

    def start(self, *command: object, **how: Any) -> "subprocess.Popen[str]":
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True, **how)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def serve(self, *options: object, scene: str = ONE_TREE, programs: Path = BIN, **how: Any) -> None:
        self.scene.write_text(scene)
        self.serve_file(self.scene, *options, programs=programs, **how)

    def serve_file(self, scene: Path, *options: object, programs: Path = BIN, **how: Any) -> None:
        self.daemon = self.start(programs / "soughd", scene, "--listen", "127.0.0.1:0", *options, **how)
        self.addCleanup(self.stop, self.daemon)
        assert self.daemon.stdout
        line = self.daemon.stdout.readline()
        self.assertRegex(line, r"^listening on 127\.0\.0\.1:\d+\n$")
        self.address = line.split()[-1]
        self.port = int(self.address.split(":")[1])

    def stop(self, daemon: "subprocess.Popen[str]") -> None:
        daemon.terminate()
        self.assertEqual(daemon.wait(PATIENCE_S), 0)

    def connect(self, receive_bytes: int = 0) -> Client:
        client = Client(self.port, receive_bytes)
        self.addCleanup(client.close)
        return client

    def join(self, receive_bytes: int = 0, token: str | None = None) -> Client:
        client = self.connect(receive_bytes)
        self.assertEqual(client.greet(token)["type"], "welcome")
        return client

    def need(self, *programs: str) -> None:
        missing = [program for program in programs if not shutil.which(program)]
        self.assertFalse(missing and os.environ.get("CI"), f"CI lacks {missing}")
        if missing:
            self.skipTest(f"needs {missing}; see ./dev test")

    def call(self, *command: object, **how: Any) -> str:
        """Runs a program that must succeed, and returns its output."""
        words = [str(word) for word in command]
        how = {"cwd": self.folder, "timeout": 3 * PATIENCE_S, **how}
        done = subprocess.run(words, capture_output=True, text=True, **how)
        self.assertEqual(done.returncode, 0, f"{words}\n{done.stdout}{done.stderr}")
        return str(done.stdout)

    def serve_logged(self, *options: object, **how: Any) -> None:
        """With a log that logged() and await_log() read."""
        self.log = self.folder / "log"
        with self.log.open("w") as log:
            self.serve("--log-format", "json", "--log-level", "debug", *options, stderr=log, **how)

    def logged(self, event: str) -> list[Message]:
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [line for line in lines if line["event"] == event]

    def await_log(self, event: str, count: int = 1) -> Message:
        wait_until(lambda: len(self.logged(event)) >= count)
        return self.logged(event)[count - 1]

    def http(self, path: str, **headers: str) -> tuple[int, str]:
        return http_get(self.port, path, **headers)

    def metrics(self) -> dict[str, float]:
        return read_metrics(self.port)

    def ctl(self, *arguments: object) -> Message:
        done = sough("ctl", self.address, *arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        answer: Message = json.loads(done.stdout)
        return answer

    def bake(self, ticks: str, every: int, only_ends: bool = False) -> Tips:
        path = self.folder / "bake.csv"
        done = sough("bake", self.scene, "--ticks", ticks, "--every", every, "--csv", path)
        self.assertEqual(done.returncode, 0, done.stderr)
        return read_tips(path.read_text().splitlines(), only_ends)

    def watch(self, ticks: int, *options: object, stepper: Client | None = None) -> tuple[Message, list[str]]:
        """Steps the daemon while `sough watch` looks on. Returns its report and its rows."""
        path = self.folder / "watch.csv"
        options = (*options, "--seconds", ticks / 30, "--csv", path, "--json")
        stepper = stepper or self.join()
        others = stepper.ask("stats")["viewers"]
        watcher = self.start(BIN / "sough", "watch", self.address, *options)
        while stepper.ask("stats")["viewers"] == others:
            self.assertIsNone(watcher.poll())
        stepper.step(ticks)
        self.assertEqual(watcher.wait(PATIENCE_S), 0)
        assert watcher.stdout
        return json.loads(watcher.stdout.read()), path.read_text().splitlines()
