"""Edits, touches, queries and events, over the wire and through `sough ctl`, and the state file."""

import math
import random
import sqlite3
import struct
import subprocess

from harness import BIN, PATIENCE_S, THREE_TREES, Client, DaemonTest, Message, read_tips, sough

SAPLINGS = """sough: 1
seed: 4
species: {small: {file: small.ls, height: 3, variants: 1}}
stands: [{species: small, scatter: {size: [200, 200], per_hectare: 1000}}]
"""
SAPLING = "recursion 2\nangle 30\naxiom FFA\nrule A = F[&FA]>(120)[&FA]F\n"
ROOF = "v -20 3 -20\nv 20 3 -20\nv 20 3 20\nv -20 3 20\nf 1 2 3 4\n"
EVENT = struct.Struct("<5Q3I11f")


def events_in(messages: list[Message]) -> list[tuple[int, ...]]:
    return [event for m in messages if m["type"] == "events" for event in EVENT.iter_unpack(m["events"])]


def collider(number: int, y_m: float = 1.0, radius_m: float = 0.5) -> bytes:
    return struct.pack("<2I12f", number, 0, 0.2, y_m, 0, 0, 0, 0, 1, 0, 0, 0, radius_m, 0.5)


class Interaction(DaemonTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "roof.obj").write_text(ROOF)

    def ray(self, start: str, end: str, *options: str) -> Message:
        return self.ctl("ray", "--from", start, "--to", end, *options)

    def test_a_felled_tree_is_shot_at_where_it_lies_and_can_be_cleared(self) -> None:
        self.serve("--clock", "step", scene=THREE_TREES)
        standing = self.ray("0,1,5", "0,1,-2")
        self.assertEqual((standing["hit"], standing["what"], standing["tree"]), (True, "wood", 0))
        self.ctl("fell", "--tree", 0, "--toward", "-1,0,0")
        self.ctl("step", "--ticks", 400)
        self.assertFalse(self.ray("0,3,5", "0,3,-2")["hit"])

        _, rows = self.watch(3, "--eye", "0,2,40", "--look", "0,2,0", "--trees", 0)
        x, y, z = next(tip for key, tip in read_tips(rows).items() if key[2] == 3)
        self.assertLess(x, -2)
        above, below = f"{x},{y + 0.3},{z}", f"{x},-1,{z}"
        self.assertEqual(self.ray(above, below)["what"], "debris")
        kinds = [event["kind"] for event in self.ctl("events")["events"]]
        self.assertEqual((kinds[0], set(kinds[1:-1]), kinds[-1]), ("break", {"impact"}, "rest"))

        self.ctl("clear", "--tree", 0)
        self.ctl("step", "--ticks", 1)
        self.assertEqual(self.ray(above, below)["what"], "ground")
        self.assertEqual(self.watch(2, "--eye", "0,2,40", "--look", "0,2,0", "--trees", 0)[1][1:], [])

    def test_wood_falls_on_meshes_from_the_scene_and_added_later(self) -> None:
        self.serve("--clock", "step", scene=THREE_TREES + "meshes: [{file: roof.obj, at: [29, 0]}]\n")
        self.ctl("add-mesh", "--mesh", 9, "--file", self.folder / "roof.obj", "--at", "-25,0,0")
        self.ctl("fell", "--tree", 0, "--toward", "-1,0,0")
        self.ctl("fell", "--tree", 1, "--toward", "1,0,0")
        self.ctl("step", "--ticks", 200)
        struck = {(e["tree"], e["other"]) for e in self.ctl("events")["events"] if e.get("struck") == "mesh"}
        self.assertLessEqual({(0, 9), (1, 0)}, struck)
        self.ctl("remove-mesh", "--mesh", 9)
        self.ctl("step", "--ticks", 1)
        self.assertEqual([self.ray(f"{x},9,15", f"{x},-1,15")["what"] for x in (30, -30)], ["mesh", "ground"])

    def test_a_games_server_hears_of_its_collider_being_struck_and_resumes(self) -> None:
        self.serve("--clock", "step", scene=THREE_TREES)
        game, player = self.join(), self.connect()
        viewer = player.greet()["viewer"]
        player.ask("colliders", colliders=struct.pack("<2I12f", 5, 2, -5, 1, 0, 0, 0, 0, 1, 1, 1, 4, 0, 0.5))
        game.ask("events", after=0)
        game.ask("edit", edit_id=1, kind="fell", tree=0, toward=[-1, 0, 0])
        first = events_in(game.exchange("step", ticks=20))
        game.close()
        player.step(900)
        resumed = events_in(self.join().exchange("events", after=first[-1][0]))
        self.assertEqual([e[0] for e in first + resumed], list(range(1, len(first + resumed) + 1)))
        self.assertIn((5, viewer, 1, 2), {(e[3], e[4], e[5], e[7]) for e in resumed})
        self.assertEqual(self.join().ask("events", after=10**6)["code"], "refused")

    def test_a_clients_colliders_go_when_it_does(self) -> None:
        self.serve("--clock", "step", scene=THREE_TREES.replace("speed: 5", "speed: 0"))
        pusher, stepper = self.join(), self.join()
        pusher.ask("colliders", colliders=collider(1))
        forces = [m for m in pusher.exchange("step", ticks=5) if m["type"] == "forces"]
        self.assertGreater(struct.unpack("<2I6f", forces[-1]["forces"])[2], 100)
        self.assertGreater(stepper.ask("stats")["joints_simulated"], 0)
        pusher.close()
        while stepper.ask("stats")["connections"] > 1:
            pass
        stepper.step(1000)
        self.assertEqual(stepper.ask("stats")["joints_simulated"], 0)

    def test_bad_input_is_refused_by_name(self) -> None:
        self.serve("--clock", "step", scene=THREE_TREES)
        client = self.join()
        client.ask("edit", edit_id=99, kind="fell", tree=2)
        client.step(1)
        field = {"at": [0, 0, 0], "radius_m": 5, "speed": 9}
        ray = struct.pack("<7f", 0, 1, 5, 0, 0, -1, 9)
        cases: list[tuple[str, Message, str]] = [
            ("edit", {"kind": "blast", **field, "speed": math.nan}, '"speed"'),
            ("edit", {"kind": "gust", **field, "radius_m": 1e9}, '"radius_m" is 1e+09'),
            ("edit", {"kind": "vortex", "at": [0, 0, 0], "speed": 9}, '"radius_m" is missing'),
            ("edit", {"kind": "impulse", "tree": 0, "at": [0, 5, 0], "impulse": [1e20, 0, 0]}, '"impulse"'),
            ("edit", {"kind": "fell", "tree": 8}, "no tree 8"),
            ("edit", {"kind": "fell", "tree": 2}, "felled already"),
            ("edit", {"kind": "fell", "tree": 0, "toward": [0, 1, 0]}, '"toward"'),
            ("edit", {"kind": "sever", "tree": 0, "joint": 60000}, "no joint 60000"),
            ("edit", {"kind": "plant", "species": "elm", "at": [0, 0, 0]}, 'species "elm"'),
            ("edit", {"kind": "plant", "species": "birch", "at": [0, 0, 0], "tree": 1}, "id 1"),
            (
                "edit",
                {"kind": "add_mesh", "mesh": 1, "positions": bytes(12), "indices": b"\7" * 12},
                "position",
            ),
            ("edit", {"kind": "report", "records": bytes(104)}, '"kind"'),
            ("colliders", {"colliders": b"".join(map(collider, range(65)))}, "65 colliders; send at most 64"),
            ("colliders", {"colliders": collider(1, y_m=math.inf)}, '"position"'),
            ("colliders", {"colliders": collider(1) * 2}, '"id"'),
            ("grabs", {"grabs": struct.pack("<Q2I5fI", 8, 0, 0, 1, 0, 0, 0, 9, 0)}, "no tree 8"),
            ("rays", {"rays": ray * 2049}, "2049 rays; send at most 2048"),
            ("rays", {"rays": ray, "tick": 500}, "last second"),
            ("rays", {"rays": ray, "viewer": 77}, "no viewer 77"),
            ("overlap", {"centre": [0, 0, 0], "radius_m": 500}, '"radius_m"'),
            ("backup", {"path": "copy.db"}, "--state"),
        ]
        for kind, keys, words in cases:
            with self.subTest(words):
                self.assertIn(words, client.ask(kind, edit_id=1, **keys).get("message", ""))
        self.assertEqual(client.ask("stats")["edits"], 1)

    def test_a_bake_can_give_radii_and_leaves(self) -> None:
        self.scene.write_text(THREE_TREES)
        done = sough("bake", self.scene, "--ticks", "5:5", "--trees", 0, "--shapes", "-")
        rows = [line.split(",") for line in done.stdout.splitlines()[1:]]
        ends = [[float(value) for value in row[8:11]] for row in rows if row[2] == "wood"]
        self.assertEqual(ends, [tip for key, tip in self.bake("5:5", 1).items() if key[1] == 0])
        self.assertTrue(0.05 < float(rows[0][11]) < 0.3)
        self.assertGreater(sum(row[2] == "leaf" for row in rows), 4000)


class State(DaemonTest):
    def setUp(self) -> None:
        super().setUp()
        self.state = self.folder / "state.db"
        (self.folder / "small.ls").write_text(SAPLING)

    def launch(self, *options: object) -> "subprocess.Popen[str]":
        command = [str(word) for word in (BIN / "soughd", self.scene, "--listen", "127.0.0.1:0", *options)]
        daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(daemon.communicate)
        self.addCleanup(daemon.kill)
        assert daemon.stdout
        self.address = (daemon.stdout.readline().split() or [":0"])[-1]
        self.port = int(self.address.split(":")[1])
        return daemon

    def resume(self, scene: str = THREE_TREES, state: object = None) -> "subprocess.Popen[str]":
        self.scene.write_text(scene)
        return self.launch("--clock", "step", "--state", state or self.state)

    def end(self, daemon: "subprocess.Popen[str]") -> str:
        daemon.terminate()
        return daemon.communicate(timeout=PATIENCE_S)[1]

    def changes(self) -> dict[int, Message]:
        viewer = self.join()
        viewer.look_from(30, tolerance_px=100)
        return {m["tree"]: m for m in viewer.exchange("step", ticks=1) if m["type"] == "tree"}

    def test_a_restart_and_a_backup_hold_the_same_forest(self) -> None:
        daemon = self.resume()
        self.ctl("fell", "--tree", 0, "--edit-id", 5)
        planted = self.ctl("plant", "--species", "birch", "--at", "3,0,9", "--height", 8)["tree"]
        self.ctl("blast", "--at", "6,6,-4", "--radius", 12, "--speed", 80)
        self.ctl("wind", "--speed", 7)
        self.ctl("step", "--ticks", 500)
        self.ctl("backup", self.folder / "copy.db")
        self.assertEqual(sough("ctl", self.address, "backup", self.folder / "copy.db").returncode, 1)
        before, events = self.changes(), self.ctl("events")
        self.assertEqual(set(before), {0, 1, planted})
        self.end(daemon)
        for state in (self.state, self.folder / "copy.db"):
            daemon = self.resume(state=state)
            self.assertEqual((self.changes(), self.ctl("events")), (before, events))
            self.assertEqual(self.ctl("fell", "--tree", 0, "--edit-id", 5)["sequence"], 1)
            stats = self.ctl("stats")
            self.assertEqual((stats["edits"], stats["wind_speed"], stats["trees"]), (4, 7, 4))
            self.assertGreater(stats["tick"], 400)
            self.end(daemon)

    def test_a_fall_cut_short_is_replayed(self) -> None:
        daemon = self.resume()
        self.ctl("fell", "--tree", 0)
        self.ctl("step", "--ticks", 10)
        daemon.kill()
        daemon.wait()
        self.resume()
        self.ctl("step", "--ticks", 600)
        self.assertEqual(self.ctl("events")["events"][-1]["kind"], "rest")

    def test_edits_of_a_tree_that_a_patch_has_changed_are_kept_but_not_applied(self) -> None:
        daemon = self.resume()
        for tree in range(3):
            self.ctl("shed", "--tree", tree, "--share", 0.5)
        self.ctl("step", "--ticks", 1)
        self.end(daemon)
        moved = THREE_TREES.replace("at: [6, -4]", "at: [7, -4]") + "  - {species: birch, at: [9, 9]}\n"
        for scene, cause, applied in (
            (moved, "tree 1 is kept but not applied, since its place", {0, 2}),
            (
                THREE_TREES.replace("birch, at: [0", "pine, at: [0"),
                "tree 0 is kept but not applied, since its model",
                None,
            ),
            (THREE_TREES, "", {0, 1, 2}),
        ):
            daemon = self.resume(scene)
            changed = set(self.changes())
            self.assertTrue(changed == applied if applied else 0 not in changed)
            self.assertEqual(self.ctl("stats")["edits_unapplied"], 3 - len(changed))
            self.assertIn(cause, self.end(daemon))

    def test_a_file_that_cannot_be_used_is_refused_and_left_alone(self) -> None:
        daemon = self.resume()
        self.ctl("fell", "--tree", 0)
        self.end(daemon)
        whole = self.state.read_bytes()
        with sqlite3.connect(self.folder / "other.db") as other:
            other.execute("create table notes(text)")
        other.close()
        for scene, content, words in (
            (THREE_TREES.replace("seed: 3", "seed: 4"), whole, "world"),
            (THREE_TREES + "world: north\n", whole, "world"),
            (THREE_TREES, whole[:4096] + bytes(len(whole) - 4096), "damaged"),
            (THREE_TREES, (self.folder / "other.db").read_bytes(), "state file"),
        ):
            self.state.write_bytes(content)
            daemon = self.resume(scene)
            self.assertRegex(daemon.communicate(timeout=PATIENCE_S)[1], f"state.db.*{words}")
            self.assertEqual((daemon.returncode, self.state.read_bytes()), (1, content))

    def test_a_hundred_kills_lose_no_acknowledged_edit(self) -> None:
        self.scene.write_text(SAPLINGS)
        chance = random.Random(6)
        receipts: dict[int, int] = {}
        sent = 0
        last_round: list[int] = []
        for _ in range(101):
            daemon = self.launch("--state", self.state, "--threads", 1)
            client = Client(self.port)
            client.greet()
            self.assertGreaterEqual(client.ask("stats")["edits"], len(receipts))
            # The last round's edits again: each that was answered must be known, with the same answer.
            fresh = list(range(sent + 1, sent + 21))
            for number in last_round + fresh:
                kind: Message = {"kind": "remove"} if number % 2 else {"kind": "shed", "share": 1}
                client.send("edit", id=number, edit_id=number, tree=number, **kind)
            for _ in range(len(last_round) + chance.randint(1, 15)):
                reply = client.until("reply", "error")[-1]
                self.assertEqual(receipts.setdefault(reply["id"], reply["sequence"]), reply["sequence"])
            daemon.kill()
            daemon.wait()
            client.close()
            sent, last_round = sent + 20, fresh
        self.assertEqual(len(set(receipts.values())), len(receipts))
        self.resume(SAPLINGS)
        self.ctl("step", "--ticks", 100)
        stats = self.ctl("stats")
        self.assertTrue(len(receipts) <= stats["edits"] <= sent)
        self.assertEqual(4000 - stats["trees"], (stats["edits"] + 1) // 2)
