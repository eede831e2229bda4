"""Random edits race from several clients, through kills. The forest is exactly those answered as done."""

import os
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass, field

from harness import Client, Message, wait_until
from nodes import NatsTest, Node
from restarts import mesh_over, triangle_over

SEEDS = range(1, 1 + int(os.environ.get("SOUGH_SEEDS", 1)))
SCENE_TREES = (0, 1, 2, 3, 4, 90017)
MESHES = range(6)


@dataclass
class Tree:
    x_m: int | None = None  # if it was planted
    shed: float = 0
    is_felled: bool = False


@dataclass
class Forest:
    trees: dict[int, Tree] = field(default_factory=lambda: {tree: Tree() for tree in SCENE_TREES})
    mesh_heights_m: dict[int, int] = field(default_factory=dict)


def random_edit(chance: random.Random, newest: int, tick: int) -> Message:
    """The ids are few, and move on, so that edits keep meeting."""
    tree = chance.choice(SCENE_TREES) if chance.random() < 0.05 else newest - chance.randrange(8)
    mesh, height_m = chance.choice(MESHES), chance.randrange(20, 400)
    edits: list[Message] = [
        *[{"kind": "plant", "species": "fork", "tree": tree, "at": [chance.randrange(60), 0, 50]}] * 3,
        {"kind": "fell", "tree": tree},
        {"kind": "remove", "tree": tree},
        {"kind": "shed", "tree": tree, "share": chance.randrange(1, 8) / 8},
        {
            "kind": "add_mesh",
            "mesh": mesh,
            "roof_m": height_m,  # for replay(); the daemon skips a key that it does not know
            **triangle_over(900 + 9 * mesh, 0, height_m),
        },
        {"kind": "remove_mesh", "mesh": mesh},
    ]
    named = {"tick": tick + chance.randrange(2, 12)} if chance.random() < 0.15 else {}
    return {"edit_id": chance.getrandbits(63), **chance.choice(edits), **named}


def replay(done: list[Message]) -> Forest:
    """Each must be able to apply where its answer put it."""
    forest, used = Forest(), set(SCENE_TREES)
    for edit in done:
        if edit["kind"] == "plant":
            assert edit["tree"] not in used, edit
            used.add(edit["tree"])
            forest.trees[edit["tree"]] = Tree(edit["at"][0])
        elif edit["kind"] == "fell":
            assert not forest.trees[edit["tree"]].is_felled, edit
            forest.trees[edit["tree"]].is_felled = True
        elif edit["kind"] == "shed":
            forest.trees[edit["tree"]].shed = edit["share"]
        elif edit["kind"] == "remove":
            del forest.trees[edit["tree"]]
        elif edit["kind"] == "add_mesh":
            forest.mesh_heights_m[edit["mesh"]] = edit["roof_m"]
        else:
            del forest.mesh_heights_m[edit["mesh"]]
    return forest


def forest_of(node: Node) -> Forest:
    viewer, forest = node.join(), Forest()
    viewer.look_from(0, tolerance_px=1000, view_distance_m=200)
    messages: list[Message] = []
    while [m["type"] for m in messages[-5:]] != ["frame"] * 5:
        messages += viewer.until("frame")
        viewer.send("ack", frame=messages[-1]["frame"])
    for news in (m for m in messages if m["type"] == "tree"):
        x_m = round(struct.unpack_from("<QIf", news["planted"])[2]) if news.get("planted") else None
        forest.trees[news["tree"]] = Tree(x_m, news.get("shed", 0), bool(news.get("pieces")))
        if news.get("removed"):
            del forest.trees[news["tree"]]
    assert node.stats()["trees"] == len(forest.trees)
    hits = [mesh_over(node.control, 900 + 9 * mesh, 0) for mesh in MESHES]
    forest.mesh_heights_m = dict(hit for hit in hits if hit)
    return forest


class Races(NatsTest):
    def race(self, seed: int, rounds: int, start: Callable[[], Node], daemons: int) -> None:
        chance, nodes = random.Random(seed), [start() for _ in range(daemons)]
        edits: list[Message] = []
        answers: dict[int, Message] = {}

        def hear(client: Client) -> None:
            answer = client.until("reply", "error")[-1]
            if answer.get("code") in (None, "refused"):
                answers[answer["id"]] = answer

        for left in reversed(range(rounds)):
            clients = [nodes[i % daemons].join() for i in range(4)]
            tick, sent = nodes[0].stats()["tick"], [0] * len(clients)
            edits += [
                random_edit(chance, 1000 + (len(edits) + i) // 10, tick) for i in range(60 if left else 0)
            ]
            for number in [number for number in range(len(edits)) if number not in answers]:
                sent[sender := chance.randrange(len(clients))] += 1
                clients[sender].send("edit", id=number, **edits[number])
            victim = chance.randrange(daemons) if left else None
            for i, client in enumerate(clients):
                for _ in range(chance.randint(0, sent[i]) if i % daemons == victim else 0):
                    hear(client)
            if victim is not None:
                (nodes[victim].kill if chance.random() < 0.8 else nodes[victim].stop)()
                nodes[victim] = start()
            for i, client in enumerate(clients):
                for _ in range(0 if i % daemons == victim else sent[i]):
                    hear(client)
                client.close()

        self.assertEqual(len(answers), len(edits))
        order = sorted((a["tick"], a["sequence"], number) for number, a in answers.items() if "sequence" in a)
        self.assertTrue(0.2 < len(order) / len(edits) < 0.8)
        for node in nodes:
            wait_until(lambda: node.stats()["tick"] > order[-1][0] and not node.stats().get("edits_waiting"))  # noqa: B023
            self.assertEqual(forest_of(node), replay([edits[number] for _, _, number in order]))
            node.stop()

    def test_with_a_state_file(self) -> None:
        for seed in SEEDS:
            with self.subTest(seed):
                options = (self.scene, "--state", self.folder / f"{seed}.db")
                self.race(seed, 25, lambda: Node(self.stack, self.folder, *options).ready(), 1)  # noqa: B023

    def test_in_a_cluster(self) -> None:
        url = self.server().url
        for seed in SEEDS:
            with self.subTest(seed):
                options = ("--cluster", f"race{seed}", "--snapshot-every", 64)
                self.race(seed, 10, lambda: self.node(url, *options).ready(), 2)  # noqa: B023
