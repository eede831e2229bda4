"""Edits, touches, queries and events, over the wire and through `sough ctl`."""

import math
import struct

from harness import THREE_TREES, DaemonTest, Message, read_tips, sough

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

    def test_the_wind_at_a_point_has_a_gust_that_blows_there(self) -> None:
        self.serve("--clock", "step", scene="sough: 1\nwind: {speed: 0}\ntrees: [{species: birch}]\n")
        self.ctl("gust", "--at", "50,5,0", "--radius", 10, "--speed", 20, "--toward", "0,0,1")
        self.ctl("step", "--ticks", 40)
        self.assertGreater(self.ctl("wind-at", "--at", "50,5,0")["wind_m_s"][2], 10)
        self.assertEqual(self.ctl("wind-at", "--at", "-50,5,0")["wind_m_s"], [0, 0, 0])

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
            ("colliders", {"colliders": collider(1), "most_n": struct.pack("<f", -1)}, '"most_n" of -1'),
            ("colliders", {"colliders": collider(1), "most_n": bytes(8)}, "2 forces for 1 colliders"),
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
