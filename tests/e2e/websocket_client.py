"""A client that speaks WebSocket by hand."""

import struct
from typing import Any

import msgpack

from harness import Client

# The example of RFC 6455, section 1.3.
UPGRADE = (
    b"GET /any HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: keep-alive, Upgrade\r\n"
    b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
ACCEPT = b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"
FINAL, BINARY, CLOSE, PING, PONG = 0x80, 2, 8, 9, 10


class WebClient(Client):
    def send_frame(self, first_byte: int, payload: bytes) -> None:
        length = (
            bytes([0x80 | len(payload)]) if len(payload) < 126 else struct.pack(">BH", 0xFE, len(payload))
        )
        masked = bytes(byte ^ b"mask"[i % 4] for i, byte in enumerate(payload))
        self.socket.sendall(bytes([first_byte]) + length + b"mask" + masked)

    def read_frame(self) -> tuple[int, bytes]:
        first_byte, length = self.stream.read(2)
        if length >= 126:
            length = int.from_bytes(self.stream.read(2 if length == 126 else 8), "big")
        return first_byte, self.stream.read(length)

    def send(self, message_type: str, **keys: Any) -> None:
        self.send_frame(FINAL | BINARY, msgpack.packb({"type": message_type, **keys}))

    def read_body(self) -> bytes:
        first_byte, payload = self.read_frame()
        assert first_byte == FINAL | BINARY
        return payload
