"""What a viewer is sent as it moves, held against the forest simulated in full."""

import math
import subprocess
import sys

from harness import (
    BIN,
    PATIENCE_S,
    ROOT,
    THREE_TREES,
    Client,
    DaemonTest,
    Message,
    Tips,
    errors_px,
    read_tips,
)


def detail_and_limbs(frame: Message) -> tuple[float, int]:
    return next(((record[1], len(record[4])) for record in frame["trees"] if record[0] == 0), (0, 0))


class Detail(DaemonTest):
    def walk(self, client: Client, start_m: float, end_m: float) -> list[tuple[float, int]]:
        frames = []
        for stage in range(1, 41):
            client.look_from(start_m * (end_m / start_m) ** (stage / 40), view_distance_m=2000)
            frames += client.step(5)
        return [detail_and_limbs(frame) for frame in frames + client.step(120)]

    def test_walking_away_prunes_and_walking_back_restores(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        near_detail, near_limbs = self.walk(client, 4, 4)[-1]
        near_joints = client.ask("stats")["joints_simulated"]
        self.assertGreaterEqual(near_detail, 3)
        self.assertGreater(near_limbs, 0)

        away = self.walk(client, 4, 1200)
        self.assertLessEqual(away[-1][0], 1)
        self.assertEqual(away[-1][1], 0)
        self.assertTrue(any(detail % 1 for detail, _ in away), "levels blend out")
        self.assertTrue(
            any(detail >= 1 and limbs == 0 for detail, limbs in away), "leaves go before the wood"
        )
        self.assertLess(client.ask("stats")["joints_simulated"], near_joints / 10)

        detail, limbs = self.walk(client, 1200, 4)[-1]
        self.assertEqual(detail, near_detail)
        self.assertGreater(limbs, 0)

        # The tree that slept has rejoined the one that never did.
        now = client.ask("stats")["tick"]
        _, rows = self.watch(300, "--eye", "0,6,10", "--look", "0,6,0", "--every", 10, stepper=client)
        full = self.bake(f"{now + 60}:{now + 300}", 10, only_ends=True)
        self.assertLessEqual(max(errors_px(read_tips(rows), full, [0, 6, 10])), 2)

    def test_watch_matches_bake_from_close_by(self) -> None:
        self.serve("--clock", "step", scene=THREE_TREES)
        report, rows = self.watch(300, "--eye", "0,1.7,14", "--look", "0,6,0", "--every", 10, "--trees", 0)
        self.assertEqual((report["frames"], report["tolerance_px"]), (300, 2))
        self.assertGreater(report["kbit_s"], 0)
        full = self.bake("60:300", 10, only_ends=True)
        self.assertLessEqual(max(errors_px(read_tips(rows), full, [0, 1.7, 14])), 2)
        frozen = {key: full[(60, *key[1:])] for key in full}
        self.assertGreater(max(errors_px(frozen, full, [0, 1.7, 14])), 4, "a still tree would fail")

    def test_watch_matches_bake_where_levels_are_pruned(self) -> None:
        self.serve("--clock", "step")
        _, rows = self.watch(300, "--eye", "0,6,150", "--look", "0,6,0", "--every", 10)
        errors = errors_px(read_tips(rows), self.bake("60:300", 10, only_ends=True), [0, 6, 150])
        self.assertGreater(min(errors), 0.01, "something is pruned")
        self.assertLessEqual(sorted(errors)[int(0.95 * len(errors))], 2)

    def test_a_pinned_tree_is_whole_behind_the_camera(self) -> None:
        self.serve("--clock", "step")
        _, rows = self.watch(300, "--eye", "0,2,900", "--look", "0,2,999", "--pin", 0, "--every", 100)
        drawn = read_tips(rows)
        self.assertLess(
            max(math.dist(drawn[key], tip) for key, tip in self.bake("300:300", 1).items()), 0.005
        )

    def test_options_force_the_cut_and_the_leaves(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        client.look_from(60)
        client.send("options", cut=1, leaves="articulated")
        detail, limbs = detail_and_limbs(client.step(90)[-1])
        self.assertTrue(detail == 2 and limbs > 0)
        self.assertEqual(client.ask("inspect", tree=0)["cut"], 1)
        client.send("options", cut=-1, leaves="off")
        frame = client.step(90)[-1]
        self.assertEqual((detail_and_limbs(frame), frame["leaves"]), ((0, 0), "off"))

    def test_nothing_is_stepped_without_a_viewer(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        self.assertEqual(client.step(50), [])
        self.assertEqual(client.ask("stats")["joint_steps"], 0)


class Examples(DaemonTest):
    def python_rows(self, eye: str, ticks: int, tolerance_px: float) -> Tips:
        command = [
            sys.executable,
            ROOT / "clients/examples/tips.py",
            self.address,
            eye,
            0,
            ticks,
            tolerance_px,
        ]
        rows = subprocess.check_output([str(word) for word in command], text=True, timeout=PATIENCE_S)
        return read_tips(rows.splitlines())

    def test_the_python_client_matches_bake(self) -> None:
        self.serve("--clock", "step")
        drawn = self.python_rows("0,6,14", 90, 1)
        self.assertLessEqual(max(errors_px(drawn, self.bake("60:90", 5, only_ends=True), [0, 6, 14])), 1)

    def test_the_python_client_and_the_sdk_lean_alike(self) -> None:
        for eye, shed_share in (("0,6,90", 0), ("0,6,480", 0.7)):
            self.serve("--clock", "step")
            self.ctl("autumn", "--share", shed_share, "--duration", 0.1)
            drawn = self.python_rows(eye, 30, 8)
            self.serve("--clock", "step")
            self.ctl("autumn", "--share", shed_share, "--duration", 0.1)
            ticks = 300  # Also the seconds that `watch` will wait for its first frame, times 30.
            options = ("--eye", eye, "--look", "0,6,0", "--tolerance", 8, "--every", 15, "--plain")
            _, rows = self.watch(ticks, *options)
            both = [math.dist(drawn[key], tip) for key, tip in read_tips(rows).items() if key[0] <= 30]
            self.assertLess(max(both), 1e-4)

    def test_the_c_example_runs(self) -> None:
        self.serve()
        lines = subprocess.check_output([BIN / "sough_follow", str(self.port)], text=True, timeout=PATIENCE_S)
        ticks = [float(line.split()[1]) for line in lines.splitlines()]
        self.assertEqual(ticks, sorted(ticks))
        self.assertGreater(len({line.split(" at ")[1] for line in lines.splitlines()}), 1)
