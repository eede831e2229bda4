"""`sough load` against a small daemon. Counts and verdicts are asserted, and never how fast anything was."""

import json
import math
import struct

from harness import ONE_TREE, DaemonTest, Message, sough

MIXED = """sough: 1
viewers:
  - {path: crowd, count: 3, leave: 1, spread: 0.2}
  - {path: fly, read_kbit_s: 50}
  - {path: apart, stall: [0, 60]}
  - {path: still.yaml, over_ground: true, tolerance: 7}
  - {path: crowd, count: 4, join: 600}
commands:
  - {time: 0, wind: {speed: 9}}
  - {time: 600, wind: {speed: 1}}
"""
STILL = "sough: 1\npath:\n  - {time: 0, eye: [0, 1.7, 15], look: [0, 6, 0]}\n"


class LoadTest(DaemonTest):
    def load(self, *options: object, status: int = 0) -> Message:
        done = sough("load", self.address, *options, "--json")
        self.assertEqual(done.returncode, status, done.stderr)
        self.said = done.stderr
        report: Message = json.loads(done.stdout)
        return report

    def test_a_crowd_is_served_and_measured(self) -> None:
        self.serve()
        report = self.load("--viewers", 12, "--script", "crowd", "--seconds", 3, "--decode", 5)
        self.assertEqual((report["viewers"], report["viewers_decoding"], report["errors"]), (12, 5, 0))
        self.assertGreater(report["frames_per_s_min"], 0)
        self.assertGreater(report["kbit_s_mean"], 0)
        self.assertGreaterEqual(report["tolerance_px_max"], 2)
        self.assertTrue(0 < report["age_ms_p50"] <= report["age_ms_p99"] <= report["age_ms_max"])
        self.assertTrue(0 <= report["on_time_share"] <= 1)

    def test_a_missed_threshold_fails_and_too_close_warns(self) -> None:
        self.serve()
        report = self.load("--viewers", 2, "--seconds", 1, "--min-frame-rate", 1000, status=1)
        self.assertEqual(report["missed"], ["frames_per_s_min"])
        self.assertIn("do not fit 600 m apart", self.said)

    def test_a_ramp_grows_to_its_limit_or_shrinks_to_nothing(self) -> None:
        self.serve()
        ramp = ("--script", "crowd", "--seconds", 0.5, "--ramp", "--max-viewers", 5)
        report = self.load(*ramp, "--min-frame-rate", 0)
        self.assertEqual(
            ([stage["viewers"] for stage in report["stages"]], report["capacity"]), ([1, 2, 4, 5], 5)
        )
        report = self.load(*ramp, "--viewers", 2, "--min-frame-rate", 1000, status=1)
        self.assertEqual(([stage["viewers"] for stage in report["stages"]], report["capacity"]), ([2, 1], 0))

    def test_a_script_file_is_followed(self) -> None:
        self.serve()
        (self.folder / "still.yaml").write_text(STILL)
        (self.folder / "mixed.yaml").write_text(MIXED)
        report = self.load("--script", self.folder / "mixed.yaml", "--seconds", 3)
        self.assertEqual((report["viewers"], report["viewers_hindered"], report["errors"]), (6, 2, 0))
        self.assertGreaterEqual(report["tolerance_px_max"], 7)
        stats = self.ctl("stats")
        self.assertEqual(stats["edits"], 1)
        self.assertGreater(stats["frames_skipped"], 0)

    def test_faults_in_a_script_name_their_line(self) -> None:
        self.serve("--clock", "step")
        path = self.folder / "bad.yaml"
        for group, cause in [
            ("{count: 2}", "needs a path"),
            ("{path: crowed}", "apart, crowd or fly"),
            ("{path: fly, join: 5, leave: 2}", "after join"),
            ("{path: fly, stall: [5, 2]}", "must end after"),
            ("{path: fly, cuont: 2}", "count"),
        ]:
            path.write_text(f"sough: 1\nviewers:\n  - {group}\n")
            done = sough("load", self.address, "--script", path)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, f"bad.yaml:3: .*{cause}")
        self.assertIn("needs real time", sough("load", self.address).stderr)

    def test_the_ground_is_the_one_that_tiles_have(self) -> None:
        self.serve("--clock", "step", scene=ONE_TREE + "terrain: {relief: 40, spacing: 300}\n")
        client = self.join()
        client.look_from(10, view_distance_m=40)
        tile = next(m for m in client.exchange("step", ticks=1) if m["type"] == "tile")
        x, z = 64 * tile["x"], 64 * tile["z"]
        heights = client.ask("ground", points=struct.pack("<4f", x, z, x + 4, z))["heights"]
        self.assertEqual(heights, tile["ground"][:8])
        self.assertEqual(client.ask("ground", points=struct.pack("<2f", 0, math.nan))["code"], "invalid")
