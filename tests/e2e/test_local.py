"""Local sway and baked scenes, through the real programs."""

import json
import os
import struct
from unittest import mock

from harness import ONE_TREE, DaemonTest, errors_px, read_tips, solver_version, sough

VIEW, ADMIN = "view-0123456789abcdef", "admin-0123456789abcdef"


class Local(DaemonTest):
    def test_its_poses_keep_the_contract_against_bake_in_three_winds(self) -> None:
        ticks = 1800 if os.environ.get("SOUGH_THOROUGH") else 240
        for speed in (4, 8, 14):
            self.serve("--clock", "step", scene=ONE_TREE.replace("speed: 5", f"speed: {speed}"))
            report, rows = self.watch(ticks, "--local", "--eye", "0,6,15", "--look", "0,6,0", "--every", 9)
            self.assertEqual((report["local"], report["frames"]), (True, ticks))
            self.assertEqual(self.ctl("stats")["joint_steps"], 0)
            errors = errors_px(read_tips(rows), self.bake(f"60:{ticks}", 9, only_ends=True), [0, 6, 15])
            self.assertGreaterEqual(sum(error <= 2 for error in errors), 0.95 * len(errors), errors)

    def test_a_baked_scene_is_the_same_world_and_need_not_be_sent(self) -> None:
        state, baked = self.folder / "state.db", self.folder / "scene.sough"
        self.serve("--state", state)
        self.ctl("shed", "--tree", 0, "--share", 0.5)
        self.stop(self.daemon)
        self.assertEqual(sough("bake-scene", self.scene, "--out", baked).returncode, 0)
        from_yaml = self.bake("5:5", 1)
        self.scene = baked
        self.assertEqual(self.bake("5:5", 1), from_yaml)

        self.serve_file(baked, "--state", state, "--clock", "step")
        self.assertEqual((self.ctl("stats")["edits"], self.ctl("stats")["edits_unapplied"]), (1, 0))
        look = ("--local", "--eye", "0,6,15", "--look", "0,6,0")
        cold, cold_rows = self.watch(3, *look)
        warm, _ = self.watch(3, *look, "--models", baked)
        self.assertTrue(cold_rows and warm["kbit_s"] < cold["kbit_s"] / 100)

        self.assertEqual(sough("bake-scene", baked, "--streamed", "--out", self.folder / "web").returncode, 0)
        self.assertIn("bake it again without --streamed", sough("check", self.folder / "web").stderr)
        self.assertIn("it is a baked scene", sough("tree", baked).stderr)

    def test_a_viewer_may_and_another_solver_is_streamed(self) -> None:
        tokens = self.folder / "tokens"
        tokens.write_text(f"view {VIEW}\nadmin {ADMIN}\n")
        self.serve("--tokens", tokens)
        for solver, is_local in ((solver_version(), True), (solver_version() + 1, False)):
            client = self.connect()
            client.send("hello", protocol=1, token=VIEW, solver=solver)
            welcome = client.until("welcome")[-1]
            self.assertEqual("scene" in welcome, is_local)
            answer = client.exchange("scene_part", part=0, offset=0)
            self.assertEqual(answer[-1]["type"], "reply" if is_local else "error")
            if is_local:
                self.assertEqual(len(answer[0]["bytes"]), struct.unpack_from("<2Q", welcome["scene"])[1])
                for part, offset in ((len(welcome["scene"]) // 16, 0), (0, len(answer[0]["bytes"]))):
                    self.assertEqual(client.ask("scene_part", part=part, offset=offset)["code"], "refused")
            client.look_from(15)
            self.assertEqual(client.until("sway", "frame")[-1]["type"], "sway" if is_local else "frame")

        with mock.patch.dict(os.environ, SOUGH_TOKEN=VIEW):
            options = (
                "--local",
                "--viewers",
                12,
                "--script",
                "crowd",
                "--decode",
                1,
                "--seconds",
                2,
                "--json",
            )
            done = sough("load", self.address, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(done.stdout)
        self.assertEqual([report[key] for key in ("viewers", "viewers_decoding", "errors")], [12, 1, 0])
        self.assertGreater(report["viewers_local"], 0)
