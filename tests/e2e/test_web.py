"""HTTP, WebSocket and meshes, on the daemon's one port."""

import json
import struct

import msgpack

from harness import DaemonTest
from websocket_client import ACCEPT, BINARY, CLOSE, FINAL, PING, PONG, UPGRADE, WebClient


class Web(DaemonTest):
    def fetch(self, request: bytes) -> tuple[int, bytes, bytes]:
        client = self.connect()
        client.socket.sendall(request)
        head, body = client.stream.read().split(b"\r\n\r\n", 1)
        return int(head.split()[1]), head, body

    def get(self, path: str) -> tuple[int, bytes, bytes]:
        return self.fetch(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

    def upgrade(self) -> WebClient:
        client = WebClient(self.port)
        self.addCleanup(client.close)
        client.socket.sendall(UPGRADE)
        self.assertIn(ACCEPT, list(iter(client.stream.readline, b"\r\n")))
        return client

    def test_only_the_viewers_files_are_served(self) -> None:
        site, script = self.folder / "site", bytes(range(256)) * 40_000
        (site / "assets").mkdir(parents=True)
        (site / "index.html").write_text("<p>trees")
        (site / ".hidden").write_text("no")
        (site / "assets/main.js").write_bytes(script)
        (site / "link.yaml").symlink_to(self.scene)
        self.serve("--viewer", site)
        self.assertEqual(self.get("/?eye=1,2,3")[::2], (200, b"<p>trees"))
        _, head, body = self.get("/assets/main.js")
        self.assertTrue(b"text/javascript" in head and body == script)
        self.assertEqual(self.fetch(b"HEAD / HTTP/1.1\r\n\r\n")[::2], (200, b""))
        for path in ("/../scene.yaml", "/%2e%2e/scene.yaml", "/link.yaml", "/.hidden", "/assets"):
            self.assertEqual(self.get(path)[0], 404, path)

    def test_there_is_a_page_by_default_and_bad_requests_are_refused(self) -> None:
        self.serve()
        self.assertIn(b"sough", self.get("/")[2])
        self.assertEqual(self.fetch(b"POST / HTTP/1.1\r\n\r\n")[0], 405)
        self.assertEqual(self.fetch(b"Good morning\n")[0], 400)
        self.assertEqual(self.fetch(b"GET / HTTP/1.1\r\nA: " + b"a" * 20_000)[0], 431)
        self.assertEqual(self.fetch(UPGRADE.replace(b"13", b"8"))[0], 426)

    def test_websocket_carries_the_same_messages_as_tcp(self) -> None:
        streams = []
        for over_websocket in (False, True):
            self.serve("--clock", "step")
            client = self.upgrade() if over_websocket else self.connect()
            client.greet()
            client.look_from(12)
            self.assertEqual(len(client.step(10)), 10)
            streams.append(client.received)
        self.assertTrue(streams[0] == streams[1])

    def test_fragments_pings_and_closing(self) -> None:
        self.serve()
        client, hello = self.upgrade(), msgpack.packb({"type": "hello", "protocol": 1})
        client.send_frame(BINARY, hello[:5])
        client.send_frame(FINAL | PING, b"there?")
        self.assertEqual(client.read_frame(), (FINAL | PONG, b"there?"))
        client.send_frame(FINAL, hello[5:])
        self.assertEqual(client.next()["type"], "welcome")
        client.send_frame(FINAL | CLOSE, b"")
        self.assertEqual(client.read_frame()[0], FINAL | CLOSE)
        self.assertEqual(client.stream.read(), b"")

    def test_an_oversized_websocket_message_gets_a_reason(self) -> None:
        self.serve()
        client = self.upgrade()
        client.socket.sendall(struct.pack(">BBQ", FINAL | BINARY, 0xFF, 2**40) + b"mask and a start")
        self.assertEqual(client.next()["code"], "too_large")
        self.assertEqual(client.read_frame()[0], FINAL | CLOSE)

    def test_a_mesh_has_the_streams_joints(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        client.look_from(20)
        model = next(message for message in client.exchange("step", ticks=1) if message["type"] == "model")
        glb = client.ask("mesh", model=model["model"])["glb"]
        magic, _, size, json_size = struct.unpack_from("<4sIII", glb)
        self.assertEqual((magic, size), (b"glTF", len(glb)))
        self.assertEqual(
            len(json.loads(glb[20 : 20 + json_size])["skins"][0]["joints"]), len(model["joints"]) / 68
        )
        self.assertTrue(client.ask("mesh", model=model["model"])["glb"] == glb)
        self.assertLess(len(client.ask("mesh", model=model["model"], detail=3)["glb"]), len(glb))
        self.assertGreater(len(client.ask("mesh", model=model["model"], leaf_cards=True)["glb"]), len(glb))
        self.assertEqual(client.ask("mesh", model=9999)["code"], "refused")
