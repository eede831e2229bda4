"""Other people's files, from the folder that SOUGH_CORPUS names."""

import csv
import math
import os
import unittest
from pathlib import Path

from files import FileTest
from harness import DaemonTest, read_tips, sough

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


def expected(kind: str) -> list[tuple[Path, dict[str, str]]]:
    folder = FILES[0].parents[1] / kind
    rows = csv.DictReader(
        (folder / "expected.tsv").read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    )
    return [(folder / row["file"], row) for row in rows]


@unittest.skipUnless(FILES, "SOUGH_CORPUS is not set")
class Inputs(FileTest):
    def test_scans(self) -> None:
        for path, row in expected("qsm"):
            with self.subTest(path.name):
                if row["cylinders"].startswith("REFUSE"):
                    self.assert_refused(["tree", path], "node 108 is its own parent")
                    continue
                tree = self.run_json("tree", path)
                self.assertEqual(tree["source_segments"], int(row["cylinders"]))
                self.assertAlmostEqual(tree["height_m"], float(row["height_m"]), delta=0.001)
                volume_m3 = tree["wood_volume_m3"]
                if "87trees" in path.name:
                    models = self.run_json("check", path)["models"]
                    self.assertEqual(len(models), 87)
                    volume_m3 = sum(model["wood_volume_m3"] for model in models)
                self.assertAlmostEqual(volume_m3 / float(row["wood_volume_m3"]), 1, delta=0.001)
                whole = self.run_json("tree", path, "--joints", 20000)
                self.assertAlmostEqual(tree["frequency_hz"] / whole["frequency_hz"], 1, delta=0.03)

    def test_the_skinned_tree_is_the_same_from_gltf_and_fbx(self) -> None:
        path = expected("gltf")[0][0]
        if "reads no meshes" in sough("tree", path).stderr:
            self.skipTest("built without Assimp")
        gltf, fbx = (self.run_json("tree", p) for p in (path, path.with_name("utanomori-tree-blender.fbx")))
        # Of its 4.88 m, 0.047 is below the ground.
        self.assert_close([gltf["joints"], gltf["height_m"]], [15, 4.837], 0.001)
        for key in ("joints", "leaves", "height_m", "dbh_m", "frequency_hz"):
            self.assertAlmostEqual(fbx[key], gltf[key], places=3)

    def test_stands(self) -> None:
        units_m = {"(cm": 0.01, "(mm": 0.001, "(METRES": 1, "inches": 0.0254 / math.pi}
        for path, row in expected("stands"):
            with self.subTest(path.name):
                if row["trees_with_usable_position"] == "0":
                    self.assert_refused(["check", path], "positions are missing")
                    continue
                result = self.run_json(
                    "check", self.write_scene(f"stands: [{{file: '{path}', species: pole}}]")
                )
                stand = result["stands"][0]
                self.assertEqual(
                    stand["trees"] + stand["earlier_censuses"], int(row["trees_with_usable_position"])
                )
                self.assertEqual(stand["earlier_censuses"], 500 - 457 if "forestgeo" in path.name else 0)
                # The table's extents of degrees are on a sphere, and ours on the ellipsoid.
                for found_m, wanted in zip(
                    result["extent_m"], row["extent_m_x_by_y"].split(" x "), strict=True
                ):
                    self.assertAlmostEqual(
                        found_m, float(wanted), delta=0.06 + 0.003 * found_m * ("osm" in path.name)
                    )
                for name, unit_m in units_m.items():
                    if name in row["dbh_column_and_unit"]:
                        self.assertAlmostEqual(
                            stand["dbh_m"][1], float(row["max_dbh_as_written"]) * unit_m, places=4
                        )

    def test_terrain(self) -> None:
        (grid, in_grid), (image, in_image) = expected("terrain")
        corner = self.stand("lon,lat\n-105.56,40.21\n", more=f"terrain: {{file: '{grid}'}}")
        self.assertAlmostEqual(self.feet(corner)[0][1], float(in_grid["first_value"]), delta=0.01)
        corner = self.stand(
            "x,y\n-30000,30000\n",
            more=f"terrain: {{file: '{image}', size: 60000, heights: [454, 4810]}}\norigin: [0, 0]",
        )
        self.assertAlmostEqual(
            self.feet(corner)[0][1], 454 + 4356 * float(in_image["first_value"]) / 65535, delta=0.01
        )

    def test_wind(self) -> None:
        path, row = expected("wind")[0]
        said = self.run_json(
            "check", self.write_scene(f"wind: {{file: '{path}'}}\ntrees: [{{species: pole}}]")
        )["stderr"]
        from_deg = 270 - math.degrees(math.atan2(float(row["mean_v"]), float(row["mean_u"])))
        speed = float(row["mean_horizontal_speed"])
        self.assertIn(
            f"{row['samples']} samples at {row['rate_hz']} Hz, with a mean speed of {speed:.3g} m/s", said
        )
        self.assertIn(f"from {from_deg:.0f} degrees", said)
