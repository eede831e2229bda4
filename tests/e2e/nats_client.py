"""Just enough of NATS's protocol to look into a test's own server, and to put samples there."""

import base64
import json
import socket
from typing import Any

from harness import PATIENCE_S
from local_cluster import NatsServer


class NatsClient:
    def __init__(self, server: NatsServer) -> None:
        self.socket = socket.create_connection(("127.0.0.1", server.ports["nats"]), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose": false}\r\n')
        self.subscriptions = 0

    def __enter__(self) -> "NatsClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.stream.close()
        self.socket.close()

    def publish(self, subject: str, data: bytes, reply: str = "") -> None:
        self.socket.sendall(f"PUB {subject} {reply} {len(data)}\r\n".encode() + data + b"\r\n")

    def listen_once(self, subject: str) -> None:
        self.subscriptions += 1
        self.socket.sendall(
            f"SUB {subject} {self.subscriptions}\r\nUNSUB {self.subscriptions} 1\r\n".encode()
        )

    def next(self) -> tuple[str, bytes]:
        while (words := self.stream.readline().decode().split())[0] != "MSG":
            if words[0] == "PING":
                self.socket.sendall(b"PONG\r\n")
        return words[1], self.stream.read(int(words[-1]) + 2)[:-2]

    def hear(self, subject: str) -> tuple[str, bytes]:
        self.listen_once(subject)
        return self.next()

    def request(self, subject: str, data: bytes) -> Any:
        inbox = f"_INBOX.test.{self.socket.getsockname()[1]}"
        self.listen_once(inbox)
        self.publish(subject, data, inbox)
        return json.loads(self.next()[1])

    def api(self, subject: str, **keys: Any) -> Any:
        answer = self.request(f"$JS.API.{subject}", json.dumps(keys).encode() if keys else b"")
        assert "error" not in answer, answer
        return answer

    def copy_stream(self, name: str) -> dict[str, Any]:
        info = self.api(f"STREAM.INFO.{name}")
        numbers = range(info["state"]["first_seq"], info["state"]["last_seq"] + 1)
        wanted: list[dict[str, Any]] = [{"seq": number} for number in numbers]
        if name.startswith("KV_"):  # whose entries come and go
            wanted = [{"last_by_subj": info["config"]["subjects"][0]}]
        messages = [self.api(f"STREAM.MSG.GET.{name}", **keys)["message"] for keys in wanted]
        return {
            "config": info["config"],
            "messages": [(m["subject"], base64.b64decode(m["data"])) for m in messages],
        }
