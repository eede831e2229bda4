"""A cluster on one NATS server: logins, TLS, other scenes, import and export, and what each format kept."""

import shutil
import socket
import struct
import subprocess
import time

import msgpack

from harness import BIN, sough, wait_until
from nats_client import NatsClient
from nats_operator import make_operator
from nodes import PLANT, REST, SAMPLES, NatsTest, Node

SECRET = "hunter2,@:hunter2"


class OneServer(NatsTest):
    def test_another_scene_is_refused_with_the_reason_and_one_server_is_warned_of(self) -> None:
        url = self.server().url
        first = self.node(url).ready()
        wait_until(lambda: first.logged("replicas"))
        changes = {
            "seed it has 7, and this daemon 8": ("seed: 7", "seed: 8"),
            "wind it has 6 m/s": ("speed: 6", "speed: 5"),
            "trees it has 6 trees": ("at: [0, 0]", "at: [0, 0.5]"),
            "species": ("height: 6", "height: 7"),
        }
        other = self.folder / "other.yaml"
        for words, change in changes.items():
            other.write_text(self.scene.read_text().replace(*change))
            self.assertIn(f"serves another scene: for its {words}", self.node(url, scene=other).failure())
        self.assertIn("tick rate it has 30 Hz", self.node(url, "--tick-rate", 60).failure())
        apart = self.node(url, "--cluster", "other", scene=other).ready()
        self.assertEqual([len(node.nodes()) for node in (first, apart)], [1, 1])

    def test_daemons_that_start_together_may_import_one_file(self) -> None:
        url, state = self.server().url, self.folder / "state.db"
        before = state.read_bytes()
        for node in [self.node(url, "--import", state) for _ in range(3)]:
            self.assertEqual(node.ready().control.ask("inspect", tree=500)["type"], "reply")
        self.assertEqual(state.read_bytes(), before)

    def test_a_soft_plant_of_another_stiffness_is_another_scene(self) -> None:
        url = self.server().url
        scenes = [self.folder / "soft.yaml", self.folder / "softer.yaml"]
        for scene, modulus in zip(scenes, (5000, 4000), strict=True):
            soft = f"{{soft: {{elements: 100, modulus: {modulus}}}}}"
            scene.write_text(f"sough: 1\nspecies: {{hedge: {soft}}}\ntrees: [{{species: hedge}}]\n")
        self.node(url, scene=scenes[0]).ready()
        self.assertIn("another scene: for its species", self.node(url, scene=scenes[1]).failure())

    def test_wrong_calls_and_an_absent_server_are_explained(self) -> None:
        closed = self.stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        url = f"nats://127.0.0.1:{closed.getsockname()[1]}"
        self.assertIn("check that nats-server is running", self.node(url).failure())
        self.assertIn("--cluster must be", self.node(url, "--cluster", "a.b").failure())
        self.assertIn("absent.db", self.node(url, "--import", self.folder / "absent.db").failure())
        for options in (
            ["--nats", url, "--state", "x"],
            ["--nats", url, "--clock", "step"],
            ["--import", "x"],
        ):
            done = subprocess.run(
                [BIN / "soughd", self.scene, *options], capture_output=True, cwd=self.folder
            )
            self.assertEqual(done.returncode, 2)
        self.serve(scene=self.scene.read_text())
        self.assertIn("--nats", sough("ctl", self.address, "cluster").stderr)

    def test_a_login_and_tls_are_checked_and_the_secret_is_never_shown(self) -> None:
        self.need("openssl")
        for name in ("ours", "theirs"):
            request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}"]
            self.call(
                "openssl",
                *request,
                "-addext",
                "subjectAltName=IP:127.0.0.1",
                "-keyout",
                f"{name}.key",
                "-out",
                f"{name}.pem",
            )
        pem, key = self.folder / "ours.pem", self.folder / "ours.key"
        server = self.server(f"""authorization {{ user: ada, password: "{SECRET}" }}
            tls {{ cert_file: "{pem}", key_file: "{key}", ca_file: "{pem}", verify: true }}""")
        place = server.url.removeprefix("nats://")
        url, mine = f"tls://ada:{SECRET.replace(',', '%2C')}@{place}", ["--nats-cert", pem, "--nats-key", key]
        refused = {
            "SOUGH_NATS_LOGIN": self.node(f"tls://ada:hunter2@{place}", "--nats-ca", pem, *mine),
            "check --nats-ca": self.node(url, "--nats-ca", self.folder / "theirs.pem", *mine),
            "server's certificate": self.node(url.replace("127.0.0.1", "localhost"), "--nats-ca", pem, *mine),
            "--nats-ca": self.node(url.replace("tls:", "nats:")),
            "cannot connect": self.node(url, "--nats-ca", pem),
            "%2C": self.node(f"tls://ada:{SECRET}@{place}"),
        }
        for words, node in refused.items():
            self.assertIn(words, node.failure())
        by_url = self.node(url, "--nats-ca", pem, *mine).ready()
        login = f"ada:{SECRET}"
        by_environment = self.node(f"tls://{place}", "--nats-ca", pem, *mine, SOUGH_NATS_LOGIN=login).ready()
        self.assertEqual(by_url.control.ask("edit", edit_id=1, kind="remove", tree=0)["sequence"], 1)
        wait_until(lambda: by_environment.stats()["edits"] == 1)

        # The one server is started again, and has kept the log.
        server.kill()
        wait_until(lambda: by_url.readiness() == "cut_off")
        refusal = by_url.control.ask("edit", edit_id=2, kind="remove", tree=1)["message"]
        server.start()
        wait_until(lambda: by_url.readiness() == "ok")
        self.assertEqual(by_url.control.ask("edit", edit_id=2, kind="remove", tree=1)["sequence"], 2)
        wait_until(lambda: by_environment.stats()["edits"] == 2)
        for text in (refusal, *(path.read_text() for path in self.folder.glob("*.log"))):
            self.assertNotIn("hunter2", text)

    def test_a_credentials_file_lets_a_daemon_in(self) -> None:
        self.need("openssl")
        credentials = self.folder / "user.creds"
        url = self.server(make_operator(credentials)).url
        self.assertIn("--nats-creds", self.node(url).failure())
        node = self.node(url, "--nats-creds", credentials).ready()
        self.assertEqual(node.control.ask("edit", edit_id=1, kind="remove", tree=0)["sequence"], 1)

    def test_a_daemon_does_not_go_on_from_a_log_that_has_lost_its_end(self) -> None:
        server = self.server()
        node = self.node(server.url).ready()
        server.process.terminate()
        server.process.wait()
        shutil.copytree(server.folder / "jetstream", self.folder / "earlier")
        server.start()
        wait_until(lambda: node.control.ask("edit", edit_id=1, kind="remove", tree=0)["type"] == "reply")
        server.kill()
        shutil.rmtree(server.folder / "jetstream")
        shutil.move(self.folder / "earlier", server.folder / "jetstream")
        server.start()
        later = self.node(server.url).ready()
        for tree in (1, 2):
            self.assertEqual(
                later.control.ask("edit", edit_id=tree, kind="remove", tree=tree)["sequence"], tree
            )
        wait_until(lambda: node.readiness() == "cut_off")
        wait_until(
            lambda: "has lost edits" in node.control.ask("edit", edit_id=5, kind="remove", tree=3)["message"]
        )
        self.assertEqual(node.stats()["edits"], 1)
        self.assertEqual(sough("ctl", node.address, "backup", self.folder / "rescued.db").returncode, 0)

    def test_a_state_file_is_imported_once_and_exported_whole(self) -> None:
        url, state, copy = self.server().url, self.folder / "state.db", self.folder / "copy.db"
        first = self.node(url, "--import", state).ready()
        again = self.node(url, "--import", state).ready()
        self.assertEqual(again.control.ask("edit", edit_id=8, kind="fell", tree=90017)["sequence"], 2)
        self.assertEqual([again.stats()[key] for key in ("edits", "wind_speed")], [3, 9])
        # The file was saved in mid-fall, and no daemon here began that.
        wait_until(lambda: all(node.events()[-1][5] == REST for node in (first, again)))
        self.assertEqual(sough("ctl", first.address, "backup", copy).returncode, 0)
        self.assertIn("overwrites nothing", sough("ctl", first.address, "backup", copy).stderr)
        self.assertEqual([path.name for path in self.folder.glob("copy*")], ["copy.db"])
        self.assertIn("never replaces", self.node(url, "--import", copy).failure())

        moved = self.node(url, "--import", copy, "--cluster", "moved").ready()
        alone = Node(self.stack, self.folder, self.scene, "--state", copy).ready()
        for node in (moved, alone):
            self.assertEqual(node.events(), first.events())
            self.assertEqual(
                [node.damage(tree) for tree in (500, 90017)], [first.damage(tree) for tree in (500, 90017)]
            )
            self.assertEqual(node.control.ask("edit", edit_id=8, kind="fell", tree=90017)["type"], "reply")
            self.assertEqual([node.stats()[key] for key in ("edits", "wind_speed")], [3, 9])

    def assert_holds_the_sample(self, node: Node) -> None:
        stats = node.stats()
        self.assertEqual(
            [stats[key] for key in ("wind_speed", "wind_direction", "edits_unapplied")], [9, 180, 0]
        )
        wait_until(lambda: [e[2] for e in node.events() if e[5] == REST] == [90017, 0])
        self.assertEqual([e[2] for e in node.events() if e[5] == PLANT], [500, 501])
        self.assertEqual([node.stats()[key] for key in ("trees", "pieces")], [7, 2])
        self.assertAlmostEqual(node.damage(3)["shed"], 0.7)
        hit = node.control.ask("rays", rays=struct.pack("<7f", 52, 20, 2, 0, -1, 0, 50))["hits"]
        self.assertEqual(struct.unpack_from("<2QI", hit)[1:], (3, 5))
        self.assertEqual(
            node.control.ask("edit", edit_id=8, kind="fell", tree=90017, toward=[1, 0, 0])["type"], "reply"
        )

    def test_what_format_1_kept_is_opened_and_a_later_format_stops_edits(self) -> None:
        self.open_sample_and_meet_a_later_format("cluster-1")

    def test_what_format_2_kept_is_opened_and_a_later_format_stops_edits(self) -> None:
        self.open_sample_and_meet_a_later_format("cluster-2")

    def open_sample_and_meet_a_later_format(self, name: str) -> None:
        server = self.server()
        nats = self.stack.enter_context(NatsClient(server))
        kept = msgpack.unpackb((SAMPLES / name / "nats.bin").read_bytes())
        for stream in kept["streams"]:
            nats.api(f"STREAM.CREATE.{stream['config']['name']}", **stream["config"])
            for subject, data in stream["messages"]:
                if subject.endswith(".charter"):
                    charter = {**msgpack.unpackb(data), "tick_zero_us": int(1e6 * (time.time() - 600))}
                    data = msgpack.packb(charter)
                nats.request(subject, data)
        nats.api("STREAM.PURGE.sough_forest_log", seq=charter["position"] + 1)
        node = self.node(server.url).ready()
        alone = Node(
            self.stack,
            self.folder,
            self.scene,
            "--state",
            shutil.copy(SAMPLES / name / "backup.db", self.folder),
        )
        for each in (node, alone.ready()):
            self.assert_holds_the_sample(each)
        self.assertGreater(node.stats()["tick"], 600 * 30)

        node.join().look_from(30)
        announcement = kept["streams"][2]["messages"][-1]
        wait_until(lambda: nats.request(*announcement) and len(node.nodes()) == 2)
        wait_until(lambda: nats.publish(*kept["hands"]) or node.metric("distant_clients") == 1)  # type: ignore[func-returns-value]

        nats.request("sough.forest.log", b"a stray message")
        self.assertEqual(node.control.ask("edit", edit_id=90, kind="remove", tree=500)["type"], "reply")
        nats.request("sough.forest.log", msgpack.packb({"type": "batch", "format": 3}))
        wait_until(lambda: node.readiness() == "cut_off")
        self.assertIn(
            "later soughd", node.control.ask("edit", edit_id=91, kind="remove", tree=501)["message"]
        )
        self.assertIn("later soughd", self.node(server.url).failure())
