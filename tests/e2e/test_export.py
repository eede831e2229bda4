"""Every kind of glTF that sough writes, through Khronos's validator."""

import json
import math
import os
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from harness import ONE_TREE, PATIENCE_S, ROOT, THREE_TREES, DaemonTest, sough

PRESETS = ("oak", "birch", "aspen", "spruce", "pine", "willow")


def rotate(q: list[float], v: list[float]) -> list[float]:
    def cross(a: list[float], b: list[float]) -> list[float]:
        return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]

    once = cross(q[:3], v)
    return [v[i] + 2 * (q[3] * once[i] + twice) for i, twice in enumerate(cross(q[:3], once))]


@unittest.skipUnless(
    shutil.which("node") and (ROOT / "node_modules/gltf-validator").is_dir(), "needs Node, and npm ci"
)
class Export(DaemonTest):
    def export(self, *arguments: object) -> Path:
        path = self.folder / f"{len(list(self.folder.iterdir()))}.glb"
        done = sough(*arguments, "--gltf", path)
        self.assertEqual(done.returncode, 0, done.stderr)
        return path

    def complaints(self, *paths: Path) -> str:
        command = ["node", str(Path(__file__).with_name("validate_gltf.mjs")), *map(str, paths)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
        self.assertEqual(done.returncode, 1 if done.stdout else 0, done.stderr)
        return done.stdout

    def test_presets_at_every_detail_and_bare(self) -> None:
        paths = [self.export("tree", preset) for preset in PRESETS]
        paths += [self.export("tree", "willow", "--detail", detail) for detail in (1, 2, 3)]
        self.assertEqual(self.complaints(*paths, self.export("tree", "oak", "--bare")), "")

    def test_soft_plants_at_rest_and_baked(self) -> None:
        paths = [self.export("tree", "hedge", "--elements", 100, "--detail", detail) for detail in (0, 3)]
        self.assertLess(paths[1].stat().st_size, paths[0].stat().st_size / 4)
        self.scene.write_text("sough: 1\ntrees: [{species: banana}, {species: cactus, at: [3, 0]}]\n")
        paths.append(self.export("bake", self.scene, "--ticks", "3:6"))
        paths.append(self.export("tree", paths[0], "--soft", "lattice", "--elements", 100))
        self.assertEqual(self.complaints(*paths), "")

    def test_the_validator_notices_a_broken_file(self) -> None:
        path = self.export("tree", "pine", "--detail", 3)
        path.write_bytes(path.read_bytes().replace(b'"skin":0', b'"skin":7'))
        self.assertIn("skin", self.complaints(path))

    def test_plain_l_systems(self) -> None:
        texts = ["axiom F", "axiom F|ZF", "recursion 5\naxiom FA\nrule A=[&(90)FA{.f+f}]>(90)[+FA]"]
        sources = [self.folder / f'"{i}" \udcff.ls' for i in range(len(texts))]
        for source, text in zip(sources, texts, strict=True):
            source.write_text(text)
        if "SOUGH_CORPUS" in os.environ:
            sources += Path(os.environ["SOUGH_CORPUS"]).glob("lparser/*.ls")
        self.assertEqual(self.complaints(*(self.export("tree", source) for source in sources)), "")

    def test_served_meshes(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        paths = [self.folder / f"{detail}.glb" for detail in range(4)]
        for detail, path in enumerate(paths):
            path.write_bytes(client.ask("mesh", model=0, detail=detail)["glb"])
        self.assertEqual(self.complaints(*paths), "")

    def test_bakes(self) -> None:
        self.scene.write_text(THREE_TREES)
        paths = [self.export("bake", self.scene, "--ticks", ticks) for ticks in ("30:60", "5:5")]
        self.assertEqual(self.complaints(*paths), "")

    def test_an_animation_played_puts_joints_where_the_bake_did(self) -> None:
        self.scene.write_text(ONE_TREE.replace("at: [0, 0]", "at: [7, 2, -3], heading: 70, scale: 1.3"))
        glb = self.export("bake", self.scene, "--ticks", "90:90").read_bytes()
        size = int.from_bytes(glb[12:16], "little")
        gltf = json.loads(glb[20 : 20 + size])
        nodes, (animation,), (skin,) = gltf["nodes"], gltf["animations"], gltf["skins"]
        for channel in animation["channels"]:
            accessor = gltf["accessors"][animation["samplers"][channel["sampler"]]["output"]]
            offset = 28 + size + gltf["bufferViews"][accessor["bufferView"]]["byteOffset"]
            nodes[channel["target"]["node"]]["rotation"] = list(struct.unpack_from("<4f", glb, offset))
        parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", [])}

        def place(index: int | None) -> list[float]:
            point = [0.0, 0.0, 0.0]
            while index is not None:
                node = nodes[index]
                turned = rotate(node["rotation"], [value * node.get("scale", [1])[0] for value in point])
                point = [a + b for a, b in zip(turned, node["translation"], strict=True)]
                index = parents.get(index)
            return point

        # Along the trunk, each joint stands at the far end of the one before.
        ends = self.bake("90:90", 1)
        for joint in range(1, 12):
            self.assertLess(math.dist(place(skin["joints"][joint]), ends[90, 0, joint - 1]), 0.001)
