"""A relay to a daemon on loopback, which keeps what clients send through it."""

import contextlib
import io
import itertools
import select
import socket
import socketserver
import threading

import msgpack

from harness import PATIENCE_S, Message


class Tap(socketserver.ThreadingTCPServer):
    """Use it in a `with`, whose end waits for its connections to close."""

    def __init__(self, daemon_port: int) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.daemon_port = daemon_port
        self.port = self.server_address[1]
        self.messages: list[Message] = []
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def sent(self, message_type: str) -> list[Message]:
        return [message for message in self.messages if message["type"] == message_type]

    def occlusion_keys(self) -> list[Message]:
        """Those of each camera, without repeats."""
        keys = ("occlusion", "leaf_opacity")
        stated = [{key: camera[key] for key in keys if key in camera} for camera in self.sent("camera")]
        return [first for first, _ in itertools.groupby(stated)]


class Relay(socketserver.BaseRequestHandler):
    server: Tap

    def handle(self) -> None:
        heard = io.BytesIO()
        daemon = socket.create_connection(("127.0.0.1", self.server.daemon_port))
        with daemon, contextlib.suppress(ConnectionError):
            self.pass_on(daemon, heard)
        heard.seek(0)
        while size := int.from_bytes(heard.read(4), "big"):
            if len(body := heard.read(size)) == size:
                self.server.messages.append(msgpack.unpackb(body))

    def pass_on(self, daemon: socket.socket, heard: io.BytesIO) -> None:
        other_end = {self.request: daemon, daemon: self.request}
        while ready := select.select(list(other_end), [], [], PATIENCE_S)[0]:
            for source in ready:
                if not (data := source.recv(65536)):
                    return
                if source is self.request:
                    heard.write(data)
                other_end[source].sendall(data)
