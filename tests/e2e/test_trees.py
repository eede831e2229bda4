"""`sough tree`, `preset` and `check`, as a user calls them."""

import json

from harness import DaemonTest, Message, sough


class Trees(DaemonTest):
    def result(self, *arguments: object) -> Message:
        done = sough(*arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        answer: Message = json.loads(done.stdout)
        return answer

    def test_a_copied_preset_grows_alike_until_it_is_changed(self) -> None:
        mine = self.folder / "mine.ls"
        mine.write_text(sough("preset", "aspen").stdout)
        original = self.result("tree", "aspen", "--height", 12)
        self.assertEqual(self.result("tree", mine, "--height", 12), original)
        self.assertEqual(sum(original["levels"]), original["joints"])
        self.assertAlmostEqual(original["height_m"], 12, places=3)

        mine.write_text(mine.read_text() + "diameter 0.4\n")
        stouter = self.result("tree", mine, "--height", 12)
        self.assertAlmostEqual(stouter["dbh_m"], 0.4, delta=0.01)
        self.assertGreater(stouter["frequency_hz"], 1.5 * original["frequency_hz"])

    def test_a_scenes_models_can_be_grown_again_from_what_check_prints(self) -> None:
        self.scene.write_text(
            "sough: 1\nstands: [{species: birch, scatter: {size: [100, 50], per_hectare: 200}}]"
        )
        report = self.result("check", self.scene)
        self.assertEqual((report["trees"], report["warnings"]), (100, []))
        self.assertAlmostEqual(report["extent_m"][0], 100, delta=7)
        self.assertAlmostEqual(report["extent_m"][1], 50, delta=7)
        for model in report["models"]:
            tree = self.result("tree", "birch", "--height", model["height_m"], "--seed", model["seed"])
            self.assertEqual((tree["joints"], tree["leaves"]), (model["joints"], model["leaves"]))

    def test_bad_input_is_1_and_a_wrong_call_is_2(self) -> None:
        self.scene.write_text("sough: 1\ntres: []")
        cases: list[tuple[int, str, tuple[object, ...]]] = [
            (1, 'did you mean "birch"', ("tree", "brich")),
            (1, "cannot be opened", ("tree", self.folder / "gone.ls")),
            (1, "cannot be written", ("tree", "pine", "--gltf", self.folder / "gone" / "pine.glb")),
            (1, 'scene.yaml:2: a scene has no key "tres"; did you mean "trees"', ("check", self.scene)),
            (1, "use one of", ("preset", "baobab")),
            (2, "--height", ("tree", "oak", "--height", -3)),
        ]
        for status, words, arguments in cases:
            with self.subTest(words):
                done = sough(*arguments)
                self.assertEqual((done.returncode, done.stdout), (status, ""))
                self.assertIn(words, done.stderr)
