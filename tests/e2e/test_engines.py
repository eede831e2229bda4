"""The C# binding under Mono, the add-on in Godot, and the SDL example, each against a real daemon."""

import json
import math
import os
import shutil
import struct

from certificates import NAME, Authority
from harness import BIN, FOCAL_PX, ROOT, THREE_TREES, DaemonTest, rms
from tap import Tap

HERE = ROOT / "tests/e2e/engines"
# `./dev godot` sets this to Godot 4.
GODOT = os.environ.get("SOUGH_GODOT", "godot3-server")
TOKEN = "0123456789abcdef"
TWO_TREES = """sough: 1
species: {one: {preset: birch, height: 3, variants: 1}}
trees: [{species: one, at: [0, 0]}, {species: one, at: [5, 0]}]
"""


class Engines(DaemonTest):
    def test_csharp_poses_what_is_baked_and_allocates_nothing_in_a_frame(self) -> None:
        self.need("mcs", "mono", "openssl")
        ca = Authority(self.folder)
        sources = [*(ROOT / "clients/csharp").glob("*.cs"), HERE / "Follow.cs"]
        self.call("mcs", "-unsafe", "-langversion:7", "-warnaserror", "-out:follow.exe", *sources)
        (self.folder / "other.yaml").write_text(TWO_TREES)
        self.serve(
            "--clock",
            "step",
            "--scenes",
            self.folder,
            *ca.issue("DNS:localhost"),
            env={**os.environ, "SOUGH_TOKENS": f"admin {TOKEN}"},
        )
        env = {**os.environ, "LD_LIBRARY_PATH": str(BIN.parent / "lib")}
        seen = json.loads(self.call("mono", "follow.exe", self.port, TOKEN, ca.path, env=env))
        self.assertEqual((seen["allocated"], seen["control"] > 0), (0, True))
        keys = ("species", "tick", "drawn", "magic", "ground")
        self.assertEqual([seen[key] for key in keys], ["birch", 60, 1, "glTF", 1])
        self.assertEqual((seen["hit"], seen["felled"]), ("Wood 9", "1 Falling Broke 1 2 -1 0 1"))
        self.assertEqual(seen["stats"]["edits"], 1)
        self.assertEqual(
            (seen["restored_pieces"], seen["stats"]["trees"], seen["other_stats"]["trees"]), (0, 1, 2)
        )
        # The trunk is a chain, so each of its joints is at its parent's far end.
        baked = self.bake("60:60", 60)
        self.assertEqual(len(seen["bases"]), len(baked))
        for parent, *base in seen["bases"][1:8]:
            self.assertLess(math.dist(base, baked[60, 0, parent]), 0.005)

    def baked_scene(self) -> str:
        self.call(BIN / "sough", "bake-scene", self.scene, "--out", "scene.sough")
        return "scene.sough"

    def test_csharp_draws_the_same_tree_in_each_mode(self) -> None:
        self.need("mcs", "mono")
        sources = [*(ROOT / "clients/csharp").glob("*.cs"), HERE / "Modes.cs"]
        self.call("mcs", "-unsafe", "-langversion:7", "-warnaserror", "-out:modes.exe", *sources)
        env = {**os.environ, "LD_LIBRARY_PATH": str(BIN.parent / "lib")}
        for mode in ("streamed", "local", "embedded"):
            if mode != "embedded":
                self.serve("--clock", "step")
            place = self.baked_scene() if mode == "embedded" else self.port
            seen, baked = (
                json.loads(self.call("mono", "modes.exe", mode, place, env=env)),
                self.bake("60:60", 60),
            )
            self.assertEqual(seen["local"], mode == "local")
            for parent, *base in seen["bases"][1:8]:
                self.assertLess(math.dist(base, baked[60, 0, parent]), 2 * 15 / FOCAL_PX, mode)

    def test_csharp_sends_occlusion_and_leaf_opacity(self) -> None:
        self.need("mcs", "mono")
        sources = [*(ROOT / "clients/csharp").glob("*.cs"), HERE / "Look.cs"]
        self.call("mcs", "-unsafe", "-langversion:7", "-warnaserror", "-out:look.exe", *sources)
        self.serve()
        with Tap(self.port) as tap:
            self.call(
                "mono", "look.exe", tap.port, env={**os.environ, "LD_LIBRARY_PATH": str(BIN.parent / "lib")}
            )
        self.assertEqual(tap.occlusion_keys(), [{}, {"occlusion": False, "leaf_opacity": 0.75}])

    def godot(self, script: str, **variables: str) -> str:
        project = shutil.copytree(ROOT / "clients/godot", self.folder / "project", dirs_exist_ok=True)
        env = {**os.environ, "SOUGH_PORT": str(self.port), "HOME": str(self.folder), **variables}
        shutil.copytree(HERE, project / "tests", dirs_exist_ok=True)
        # Godot runs on after an error in a script, so the script is parsed first.
        command = [GODOT, "--headless", "--path", project, "-s", f"res://tests/{script}"]
        self.call(*command, "--check-only", env=env)
        return self.call(*command, env=env)

    def test_godot_checks_the_certificate_and_keeps_its_token_from_a_daemon_that_needs_tls(self) -> None:
        self.need(GODOT, "openssl")
        ca, other = Authority(self.folder), Authority(self.folder, "other")
        tokens = {**os.environ, "SOUGH_TOKENS": f"view {TOKEN}"}
        self.serve(*ca.issue(), env=tokens)
        for name, path, outcome in [
            (NAME, ca.path, "welcome greeted"),
            ("a.example", ca.path, "tls silent"),
            (NAME, other.path, "tls silent"),
            (NAME, "", "tls silent"),
            (NAME, self.scene, "invalid silent"),
            ("", "", "protocol silent"),
        ]:
            output = self.godot("greet.gd", SOUGH_TOKEN=TOKEN, SOUGH_SERVER_NAME=name, SOUGH_CA=str(path))
            self.assertIn(f"OUTCOME {outcome}", output, (name, path))
        self.serve(env=tokens)
        self.assertIn("OUTCOME welcome", self.godot("greet.gd", SOUGH_TOKEN=TOKEN))
        self.assertIn("OUTCOME tls silent", self.godot("greet.gd", SOUGH_SERVER_NAME=NAME))

    def test_godot_drives_a_skeleton_to_what_the_sdk_draws(self) -> None:
        self.need(GODOT, "openssl")
        ca = Authority(self.folder)
        self.serve("--clock", "step", *ca.issue(), scene=THREE_TREES)
        output = self.godot("follow.gd", SOUGH_SERVER_NAME=NAME, SOUGH_CA=str(ca.path))
        rows = [line.split()[1:] for line in output.splitlines() if line.startswith("TIP ")]
        places = {(int(tree), int(joint)): [float(value) for value in tip] for tree, joint, *tip in rows}
        baked, start = self.bake("60:60", 60), self.bake("0:0", 1)
        self.assertEqual(set(places), {(tree, joint) for _, tree, joint in baked if tree < 2})
        error_m = rms(math.dist(tip, baked[60, tree, joint]) for (tree, joint), tip in places.items())
        moved_m = rms(math.dist(tip, start[0, tree, joint]) for (tree, joint), tip in places.items())
        print(f"error {error_m:.4f} m, of a movement of {moved_m:.4f} m")
        # The sample's window is 600 pixels tall and 70 degrees, and accepts 2 px at about 20 m.
        self.assertLess(error_m, 2 * 20 / (300 / math.tan(math.radians(35))))
        self.assertLess(error_m, moved_m / 2)

    def test_godot_draws_a_stump_and_the_pieces_of_a_log(self) -> None:
        self.need(GODOT)
        self.serve("--clock", "step", scene=THREE_TREES)
        rows = [line.split() for line in self.godot("cut.gd").splitlines()]
        self.assertAlmostEqual(next(float(row[1]) for row in rows if row[:1] == ["STUMP"]), 0.4, delta=0.03)
        pieces = {int(row[1]): (float(row[2]), float(row[3])) for row in rows if row[:1] == ["PIECE"]}
        self.assertEqual(set(pieces), {0, 65536})
        (tree_m, tree_height_m), (round_m, round_height_m) = pieces[0], pieces[65536]
        self.assertLess(tree_height_m, tree_m / 3, "it lies down")
        self.assertLess(max(round_m, round_height_m), 1.5)

    def test_godot_sends_occlusion_and_leaf_opacity(self) -> None:
        self.need(GODOT)
        self.serve()
        with Tap(self.port) as tap:
            self.godot("look.gd", SOUGH_PORT=str(tap.port))
        self.assertEqual(tap.occlusion_keys(), [{}, {"occlusion": False, "leaf_opacity": 0.75}])
        modes = [options["leaves"] for options in tap.sent("options")]
        self.assertEqual((modes[0], modes[-1]), ("off", "particles"), "with leaves off, opacity is ignored")

    def test_the_sdl_example_draws_wood_and_leaves_in_each_mode(self) -> None:
        self.need(str(BIN / "sough_render"))
        self.serve(scene=THREE_TREES.replace("speed: 5", "speed: 12"))
        picture, env = self.folder / "picture.bmp", {**os.environ, "SDL_VIDEODRIVER": "offscreen"}
        for forest in (self.port, f"local:{self.port}", self.baked_scene()):
            self.call(BIN / "sough_render", ROOT / "clients/shaders/sough.glsl", forest, picture, env=env)
            pixels = list(struct.iter_unpack("4B", picture.read_bytes()[-1280 * 720 * 4 :]))
            leaves = sum(green > red + 20 > blue + 20 for blue, green, red, _ in pixels)
            wood = sum(red > green + 5 for _, green, red, _ in pixels)
            self.assertTrue(2000 < leaves < len(pixels) / 4 and wood > 300, (forest, leaves, wood))
