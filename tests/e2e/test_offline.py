"""`sough bake` and `sough eval`, as a script would call them."""

import json

from harness import ONE_TREE, THREE_TREES, DaemonTest, read_tips, sough

PATH = """sough: 1
path:
  - {time: 0, eye: [0, 2, 60], look: [0, 6, 0]}
  - {time: 3, eye: [0, 2, 30], look: [0, 6, 0], fov: 40}
  - {time: 4, eye: [20, 2, 0], look: [0, 6, 0], jump: true}
  - {time: 7, eye: [15, 2, 0], look: [0, 6, 0]}
"""


class Bake(DaemonTest):
    def rows(self, *options: object) -> str:
        done = sough("bake", self.scene, "--csv", "-", *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_the_bytes_are_the_same_at_any_thread_count(self) -> None:
        self.scene.write_text(THREE_TREES)
        one, two, four = (self.rows("--ticks", "0:60", "--every", 20, "--threads", n) for n in (1, 2, 4))
        self.assertEqual(
            {key[:2] for key in read_tips(one.splitlines())},
            {(t, i) for t in (0, 20, 40, 60) for i in range(3)},
        )
        self.assertTrue(one == two == four)

    def test_a_tree_moves_the_same_whatever_else_is_baked(self) -> None:
        self.scene.write_text(THREE_TREES)
        whole = read_tips(self.rows("--ticks", "0:30", "--every", 10).splitlines())
        part = read_tips(self.rows("--ticks", "25:39", "--every", 10, "--trees", 1).splitlines())
        self.assertEqual({key[:2] for key in part}, {(30, 1)})
        self.assertTrue(all(whole[key] == tip for key, tip in part.items()))
        self.assertNotEqual([tip for key, tip in whole.items() if key[:2] == (20, 1)], list(part.values()))

    def test_small_motions_are_kept_at_90_km(self) -> None:
        self.scene.write_text(
            "sough: 1\nwind: {speed: 2}\nspecies: {one: {preset: birch, height: 4, variants: 1}}\n"
            "trees: [{species: one, at: [90000, 0]}]\n"
        )
        tips = read_tips(self.rows("--ticks", "60:69").splitlines())
        places_m = {tips[tick, 0, 500][0] for tick in range(60, 70)}
        # A float has steps of 7.8 mm there.
        self.assertGreater(len(places_m), 5)
        self.assertLess(max(places_m) - min(places_m), 0.02)

    def test_wrong_calls_and_unknown_trees_are_told_apart(self) -> None:
        self.scene.write_text(ONE_TREE)
        for status, words, options in (
            (2, "--csv", ("--ticks", "0:1")),
            (2, "divides none", ("--ticks", "1:4", "--every", 5, "--csv", "-")),
            (1, "no tree 9", ("--ticks", "0:1", "--trees", 9, "--csv", "-")),
        ):
            done = sough("bake", self.scene, *options)
            self.assertEqual(done.returncode, status)
            self.assertIn(words, done.stderr)


class Eval(DaemonTest):
    def test_policies_are_compared_along_a_users_path(self) -> None:
        self.scene = self.folder / "<b>wood.yaml"
        self.scene.write_text(THREE_TREES)
        path, page = self.folder / "path.yaml", self.folder / "report.html"
        path.write_text(PATH)
        done = sough(
            "eval", self.scene, "--path", path, "--policy", "error,fixed:0,none", "--html", page, "--json"
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        error, trunk, none = (
            json.loads(done.stdout)["policies"][name] for name in ("error", "fixed:0", "none")
        )
        self.assertLessEqual(error["p95_px"], 2)
        self.assertLess(error["jump_px"], 1)
        self.assertGreater(trunk["p95_px"], error["p95_px"])
        self.assertTrue(0 < trunk["joint_steps"] < error["joint_steps"] < none["joint_steps"])
        self.assertTrue(0 < trunk["kbit_s"] < none["kbit_s"])
        html = page.read_text()
        self.assertEqual(html.count("<svg"), 2)
        self.assertIn("&#60;b&#62;wood.yaml", html)
        self.assertNotRegex(html, r"src=|href=|<b>")

    def test_tuning_finds_a_setting_no_dearer_than_the_built_in_one(self) -> None:
        self.scene.write_text(ONE_TREE)
        call = ("eval", self.scene, "--policy", "distance", "--seconds", 4, "--path", "standing", "--json")
        built_in, tuned = (
            json.loads(sough(*call, *more).stdout)["policies"]["distance"] for more in ((), ("--tune",))
        )
        self.assertTrue(tuned["kept"])
        self.assertLess(tuned["caution"], 1)
        self.assertLessEqual(tuned["joint_steps"], built_in["joint_steps"])

    def test_faults_name_their_place_and_cure(self) -> None:
        self.scene.write_text(ONE_TREE)
        path = self.folder / "path.yaml"
        for text, words in (
            (PATH.replace("time: 4", "time: 2"), "path.yaml:5: time is 2 s"),
            (PATH.replace("fov", "fow"), '"fov"'),
            ("sough: 1\npath: [{time: 0, eye: [0, 2, 60], look: [0, 2, 90]}]", "no tree is in view"),
        ):
            path.write_text(text)
            done = sough("eval", self.scene, "--path", path)
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)
        self.assertEqual(sough("eval", self.scene, "--policy", "eror").returncode, 2)
        self.assertIn("walking", sough("eval", self.scene, "--path", "waking").stderr)
