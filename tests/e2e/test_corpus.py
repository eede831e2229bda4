"""Other people's L-systems, from the folder that SOUGH_CORPUS names."""

import math
import os
import unittest
from pathlib import Path

from harness import DaemonTest, read_tips

FILES = (
    sorted(Path(os.environ["SOUGH_CORPUS"]).resolve().glob("lparser/*.ls"))
    if "SOUGH_CORPUS" in os.environ
    else []
)


@unittest.skipUnless(FILES, "SOUGH_CORPUS is not set")
class Corpus(DaemonTest):
    def test_every_tree_sways_when_served(self) -> None:
        species = [f"  s{i}: {{file: '{path}', height: 10}}" for i, path in enumerate(FILES)]
        trees = [f"  - {{species: s{i}, at: [{i % 5 * 8 - 16}, {i // 5 * -8}]}}" for i in range(len(FILES))]
        scene = ["sough: 1", "wind: {speed: 6}", "species:", *species, "trees:", *trees]
        self.serve("--clock", "step", scene="\n".join(scene))
        _, rows = self.watch(300, "--eye", "0,5,30", "--look", "0,5,0", "--every", 100)
        tips = read_tips(rows)
        for tree, path in enumerate(FILES):
            with self.subTest(path.name):
                joints = [key[2] for key in tips if key[:2] == (100, tree)]
                moves_m = [
                    math.dist(tips[100, tree, j], tips[t, tree, j]) for j in joints for t in (200, 300)
                ]
                self.assertTrue(all(math.isfinite(move_m) for move_m in moves_m))
                self.assertGreater(max(moves_m), 0.001)
                self.assertLess(max(moves_m), 10)
