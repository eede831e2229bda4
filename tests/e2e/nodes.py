"""Daemons of a cluster, and a way to cut one off."""

import contextlib
import json
import os
import select
import shutil
import socket
import struct
import subprocess
import threading
import uuid
from pathlib import Path
from typing import Any

from harness import BIN, PATIENCE_S, ROOT, Client, DaemonTest, Message, http_get, read_metrics, wait_until
from local_cluster import NatsServer

SAMPLES = ROOT / "tests/samples"
EVENT = struct.Struct("<5Q3I11f")
BREAK, IMPACT, REST, CLEAR, PLANT = range(5)


class Node:
    """Unless it is killed it is stopped with `stack`, and must then exit with 0, as sanitizers see to."""

    def __init__(self, stack: contextlib.ExitStack, folder: Path, *options: object, **variables: str) -> None:
        self.stack, self.log, self.killed = stack, folder / f"{uuid.uuid4()}.log", False
        common = ["--listen", "127.0.0.1:0", "--threads", 1, "--log-format", "json", "--log-level", "debug"]
        leaks = f"suppressions={Path(__file__).with_name('libnats.supp')}:print_suppressions=0"
        env = {**os.environ, "LSAN_OPTIONS": leaks, "XDG_STATE_HOME": str(folder), **variables}
        with self.log.open("w") as log:
            words = [str(word) for word in (BIN / "soughd", *common, *options)]
            self.process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=log, text=True, env=env)
        stack.callback(self.process.communicate)
        stack.callback(self.process.kill)

    def ready(self) -> "Node":
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), self.log.read_text()
        self.stack.callback(self.stop)
        self.address = line.split()[-1]
        self.port = int(self.address.split(":")[1])
        self.control = self.join()
        return self

    def failure(self) -> str:
        """What it said, having refused to start."""
        assert self.process.stdout
        assert not self.process.stdout.readline(), self.log.read_text()
        assert self.process.wait(PATIENCE_S) == 1, self.log.read_text()
        return self.log.read_text()

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0 or self.killed, self.log.read_text()[-8000:]

    def kill(self) -> None:
        self.killed = True
        self.process.kill()
        self.process.wait()

    def join(self, **hello: Any) -> Client:
        client = Client(self.port)
        self.stack.callback(client.close)
        client.send("hello", protocol=1, **hello)
        client.until("welcome")
        return client

    def logged(self, event: str) -> list[Message]:
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [line for line in lines if line["event"] == event]

    def stats(self) -> Message:
        return self.control.ask("stats")

    def nodes(self) -> dict[str, Message]:
        return {node["address"]: node for node in self.control.ask("cluster")["nodes"]}

    def metric(self, name: str) -> float:
        return read_metrics(self.port)[f"sough_{name}"]

    def readiness(self) -> str:
        return http_get(self.port, "/readyz")[1].strip()

    def events(self) -> list[tuple[Any, ...]]:
        with contextlib.closing(self.join()) as client:
            messages = client.exchange("events", after=0)
        assert messages[-1]["type"] == "reply", messages[-1]
        return [event for m in messages if m["type"] == "events" for event in EVENT.iter_unpack(m["events"])]

    def damage(self, tree: int) -> Message:
        """All that a new viewer is told has happened to a tree."""
        with contextlib.closing(self.join()) as client:
            client.send("pins", pins=[{"tree": tree, "tolerance_m": 10}])
            while (news := client.until("tree")[-1])["tree"] != tree:
                pass
        return news


class NatsTest(DaemonTest):
    """Each test starts servers of its own, and serves the sample scene."""

    def setUp(self) -> None:
        super().setUp()
        self.need("nats-server")
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        for name in ("scene.yaml", "fork.ls", "state.db"):
            shutil.copy(SAMPLES / "1" / name, self.folder)

    def server(self, settings: str = "", name: str = "nats") -> NatsServer:
        server = NatsServer(self.folder, name, settings)
        self.stack.callback(server.kill)
        return server

    def node(self, url: str, *options: object, scene: Path | None = None, **how: Any) -> Node:
        return Node(self.stack, self.folder, scene or self.scene, "--nats", url, *options, **how)


def await_each_other(nodes: list[Node]) -> None:
    ready = {node.address: "ready" for node in nodes}
    for node in nodes:
        wait_until(lambda: {a: n["state"] for a, n in node.nodes().items()} == ready)  # noqa: B023


class Relay:
    """Passes connections on to a port on loopback, except between cut() and mend(), when it swallows all."""

    def __init__(self, stack: contextlib.ExitStack, port: int) -> None:
        self.far_port, self.is_cut = port, False
        self.door = socket.create_server(("127.0.0.1", 0))
        self.url = f"nats://127.0.0.1:{self.door.getsockname()[1]}"
        self.ends = [self.door]
        self.threads = [threading.Thread(target=self.accept)]
        self.threads[0].start()
        stack.callback(self.close)

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                self.ends.append(near := self.door.accept()[0])
                with contextlib.suppress(ConnectionError):
                    self.ends.append(far := socket.create_connection(("127.0.0.1", self.far_port)))
                    for pair in ((near, far), (far, near)):
                        self.threads.append(threading.Thread(target=self.carry, args=pair))
                        self.threads[-1].start()

    def receive(self, source: socket.socket) -> bytes:
        return source.recv(1 << 16)

    def carry(self, source: socket.socket, sink: socket.socket) -> None:
        has_lost_bytes = False
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := self.receive(source)) and (self.is_cut or not has_lost_bytes):
                has_lost_bytes |= self.is_cut
                if not has_lost_bytes:
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self) -> None:
        self.is_cut = True

    def mend(self) -> None:
        self.is_cut = False

    def close(self) -> None:
        self.door.shutdown(socket.SHUT_RDWR)
        self.threads[0].join()
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        for thread in self.threads:
            thread.join()
        for end in self.ends:
            end.close()


class CountingRelay(Relay):
    """Holds what a daemon sends until it pauses, which it does once it needs an answer to go on."""

    def __init__(self, stack: contextlib.ExitStack, port: int) -> None:
        self.bursts: list[bytes] = []
        super().__init__(stack, port)

    def receive(self, source: socket.socket) -> bytes:
        data = more = super().receive(source)
        if source.getpeername()[1] != self.far_port:
            while more and select.select([source], [], [], 0.01)[0]:
                data += (more := super().receive(source))
            self.bursts.append(data)
        return data

    def round_trips(self, about: str) -> int:
        return sum(about.encode() in burst for burst in self.bursts)
