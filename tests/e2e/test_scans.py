"""Tables of cylinders."""

import math

from files import Cylinder, FileTest, Json, cylinders

HEAD = "ID,parentID,startX,startY,startZ,endX,endY,endZ,radius"
TREE = cylinders(400)


def simple_forest(tree: list[Cylinder], order_name: str = "branchOrder") -> str:
    rows = [",".join(map(str, [i, p, *a, *b, r, order])) for i, (p, a, b, r, order) in enumerate(tree)]
    return "\n".join([f"{HEAD},{order_name}", *rows]) + "\n"


def tree_qsm() -> list[str]:
    """Rows numbered from 1, with axes that are not of unit length, and 17 columns."""
    heirs = {p: i + 1 for i, (p, *_, order) in enumerate(TREE) if p >= 0 and TREE[p][4] == order}
    rows = []
    for i, (p, a, b, r, order) in enumerate(TREE):
        axis = [7 * (to - at) for at, to in zip(a, b, strict=True)]
        rows.append([r, math.dist(a, b), *a, *axis, p + 1, heirs.get(i, 0), 1, order, 1, 0, 0, 0, r])
    return ["\t".join(map(str, row)) for row in rows]


def nodes(shift_m: float = 0, scale: float = 1) -> str:
    points = [(TREE[0][1], TREE[0][3], -1)] + [(b, r, p + 1) for p, _, b, r, _ in TREE]
    return ", ".join(f"{x + shift_m},{y},{scale * z},{r},{p},0" for (x, y, z), r, p in points)


class Scans(FileTest):
    def tree(self, text: str | bytes, *options: object) -> Json:
        return self.run_json("tree", self.write("scan", text), *options)

    def test_every_dialect_keeps_height_volume_and_radius(self) -> None:
        heights = [z for _, a, b, _, _ in TREE for z in (a[2], b[2])]
        volume = sum(math.pi * r * r * math.dist(a, b) for _, a, b, r, _ in TREE)
        names = "radius (m)\tlength (m)\tstart_point\taxis_direction\tparent\textension\tbranch\tbranch_order"
        archi = [
            ",".join(map(str, [*a, *b, i + 1, p + 1, r, o + 1])) for i, (p, a, b, r, o) in enumerate(TREE)
        ]
        archi_names = "startX,startY,startZ,endX,endY,endZ,cyl_ID,parent_ID,radius_cyl,branching_order"
        y_up = [
            ";".join(
                map(
                    str, [f"c{i}", f"c{p}" if p >= 0 else "NA", a[0], a[2], -a[1], b[0], b[2], -b[1], 200 * r]
                )
            )
            for i, (p, a, b, r, _) in enumerate(TREE)
        ]
        dialects = {
            "SimpleForest": simple_forest(TREE),
            "TreeQSM": "\r\n".join(tree_qsm()),
            "TreeQSM with a header": "\n".join(
                [names + "\tposition\tmad\tSurfCov\tadded\tUnmod", *tree_qsm()]
            ),
            "aRchi, last row first": "\n".join([archi_names, *reversed(archi)]),
            "treetools": "# Tree file.\nheight, x,y,z,radius,parent_id,section_id\n16, " + nodes(),
            "Y up": "\n".join(["id;parent;x0;y0;z0;x1;y1;z1;Diameter [cm]", *y_up]).replace(".", ","),
        }
        first_hz = self.tree(dialects["SimpleForest"])["frequency_hz"]
        for name, text in dialects.items():
            with self.subTest(name):
                tree = self.tree(text)
                self.assertEqual(tree["source_segments"], len(TREE))
                self.assertAlmostEqual(tree["height_m"], max(heights) - min(heights), delta=0.002)
                self.assertAlmostEqual(tree["wood_volume_m3"] / volume, 1, delta=0.001)
                self.assertAlmostEqual(tree["dbh_m"], 0.4 * (1 - 0.85 * 1.3 / 16), delta=0.03)
                self.assertAlmostEqual(tree["frequency_hz"] / first_hz, 1, delta=0.03)
                self.assertGreater(tree["leaves"], 0)

    def test_the_spelling_of_a_header_changes_nothing(self) -> None:
        self.assertEqual(self.tree(simple_forest(TREE)), self.tree(simple_forest(TREE, " BranchOrder")))

    def test_ten_thousand_cylinders_ring_alike_on_any_budget(self) -> None:
        text = simple_forest(cylinders(10000, seed=2))
        whole = self.tree(text, "--joints", 20000)
        self.assertEqual((whole["source_segments"], whole["joints"]), (10000, 10000))
        for options, budget in (((), 2500), (("--joints", 300), 300)):
            reduced = self.tree(text, *options)
            self.assertLessEqual(reduced["joints"], budget)
            self.assertAlmostEqual(reduced["frequency_hz"] / whole["frequency_hz"], 1, delta=0.03)
            for key in ("height_m", "wood_volume_m3", "leaves"):
                self.assertAlmostEqual(reduced[key] / whole[key], 1, delta=0.001)

    def test_a_pole_rings_alike_however_finely_it_is_cut(self) -> None:
        def pole(count: int) -> Json:
            rows = (f"{i},{i - 1},0,0,{12 * i / count},0,0,{12 * (i + 1) / count},0.1" for i in range(count))
            return self.tree("\n".join([HEAD, *rows]))

        self.assertAlmostEqual(pole(20000)["frequency_hz"] / pole(1)["frequency_hz"], 1, delta=0.01)

    def test_a_missing_parent_is_named_and_the_gap_bridged(self) -> None:
        tree = self.tree(f"{HEAD}\n1,0,0,0,0,0,0,1,0.1\n2,1,0,0,1,0,0,2,0.1\n4,3,0,0,3,0,0,4,0.1\n")
        self.assertIn("scan:4: cylinder 4 has parent 3, which is missing", tree["stderr"])
        self.assertAlmostEqual(tree["height_m"], 4, places=4)
        self.assertAlmostEqual(tree["wood_volume_m3"], 0.03 * math.pi, places=4)
        self.assertGreater(tree["frequency_hz"], 0)

    def test_broken_links_and_values_are_refused_with_their_row(self) -> None:
        root = f"{HEAD}\n0,-1,0,0,0,0,0,1,0.1\n"
        for rows, message in (
            ("1,1,0,0,1,0,0,2,0.1", "scan:3: cylinder 1 is its own parent"),
            (
                "1,2,0,0,1,0,0,2,0.1\n2,1,0,0,2,0,0,3,0.1",
                "scan:3: cylinder 1 descends from itself, in a loop",
            ),
            ("0,-1,0,0,1,0,0,2,0.1", "scan:3: cylinder 0 is also on line 2"),
            ("1,0,0,0,1,0,0,NaN,0.1", 'scan:3: column "endZ" has no value'),
            ("1,0,0,0,1,0,0,-9,0.1", "hangs below its root"),
            ("1,0,0,0,100,0,0,1800,9", '"unit: cm"'),
        ):
            self.assert_refused(["tree", self.write("scan", root + rows)], message)
        self.assertAlmostEqual(
            self.tree(root + "1,0,0,0,1,0,0,1800,9", "--unit", "cm")["height_m"], 18, places=3
        )

    def test_a_file_of_many_trees_is_a_stand(self) -> None:
        path = self.write("scan", f"x,y,z,radius,parent_id,section_id\n{nodes(0, 0.5)}\n{nodes(30)}\n")
        stand = self.run_json("check", path)
        self.assertEqual(stand["trees"], 2)
        self.assert_close(stand["extent_m"], [30, 0], 0.001)
        tallest, first = self.run_json("tree", path), self.run_json("tree", path, "--tree", 1)
        self.assertIn("it has 2 trees", tallest["stderr"])
        self.assertAlmostEqual(first["height_m"] / tallest["height_m"], 0.5, places=3)

    def test_leaves_are_those_of_the_species(self) -> None:
        oak, spruce = self.tree(simple_forest(TREE)), self.tree(simple_forest(TREE), "--preset", "spruce")
        self.assertNotEqual(spruce["leaves"], oak["leaves"])
        self.assertEqual(spruce["height_m"], oak["height_m"])
        self.assertEqual(self.tree(simple_forest(TREE), "--bare")["leaves"], 0)
