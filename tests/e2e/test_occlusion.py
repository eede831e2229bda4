"""What a client can say and ask of occlusion. How good the estimate is, is tested in tests/lod."""

import math
import struct

from harness import Client, DaemonTest, errors_px, read_tips, sough
from tap import Tap

# From the south, tree 0 is behind four close rows of spruces, and tree 1 is in front of them. Tree 2 is
# behind the camera.
SCREENED = """sough: 1
seed: 3
wind: {speed: 5, direction: 270, turbulence: 0.3}
trees:
  - {species: birch, at: [0, 0], height: 8}
  - {species: birch, at: [12, 26], height: 8}
  - {species: birch, at: [0, 60], height: 8}
""" + "".join(
    f"  - {{species: spruce, at: [{1.5 * x + 0.4 * row}, {8 + 3 * row}], height: 16}}\n"
    for row in range(4)
    for x in range(-5, 6)
)
EYE = ("--eye", "0,6,40", "--look", "0,6,0")


def shown_shares(client: Client) -> tuple[float, dict[int, float]]:
    """The range, and each listed tree's share."""
    reply = client.ask("visibility")
    rows = list(struct.iter_unpack("<QfI", reply["trees"]))
    assert all(0 < share <= 1 and unused == 0 for _, share, unused in rows), rows
    assert len({tree for tree, _, _ in rows}) == len(rows)
    return reply["range_m"], {tree: share for tree, share, _ in rows}


class Occlusion(DaemonTest):
    def look(self, **keys: object) -> Client:
        client = self.join()
        client.look_from(40, **keys)
        client.step(30)
        return client

    def test_a_tree_behind_a_dense_row_hardly_shows(self) -> None:
        self.serve("--clock", "step", scene=SCREENED)
        client = self.look()
        range_m, shares = shown_shares(client)
        self.assertTrue(40 < range_m <= 256)
        self.assertLess(shares.get(0, 0), 0.2)
        self.assertGreater(min(shares[1], shares[2]), 0.8)
        for tree in range(3):
            self.assertAlmostEqual(client.ask("inspect", tree=tree)["shown_share"], shares.get(tree, 0))

    def test_without_occlusion_or_a_camera_nothing_is_judged(self) -> None:
        self.serve("--clock", "step", scene=SCREENED)
        self.assertEqual(shown_shares(self.join()), (0, {}))
        client = self.look(occlusion=False)
        self.assertEqual(shown_shares(client), (0, {}))
        self.assertEqual(client.ask("inspect", tree=0)["shown_share"], 1)

    def test_thinner_leaves_hide_less_and_no_leaves_are_the_thinnest(self) -> None:
        self.serve("--clock", "step", scene=SCREENED)
        bare = self.look(leaf_opacity=0).ask("inspect", tree=0)["shown_share"]
        client = self.look(leaf_opacity=1)
        self.assertLess(client.ask("inspect", tree=0)["shown_share"], bare)
        client.send("options", leaves="off")
        client.step(30)
        self.assertEqual(client.ask("inspect", tree=0)["shown_share"], bare)

    def test_a_bad_value_names_its_key_and_its_cure(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        for key, value, cure in [
            ("leaf_opacity", -0.1, "from 0 to 1"),
            ("leaf_opacity", 30, "from 0 to 1"),
            ("leaf_opacity", math.nan, "number"),
            ("leaf_opacity", "thin", "number"),
            ("occlusion", 0, "true or false"),
            ("occlusion", "off", "true or false"),
        ]:
            answer = client.ask("camera", eye=[0, 6, 40], forward=[0, 0, -1], **{key: value})
            self.assertEqual(answer.get("code"), "invalid", (key, value))
            self.assertRegex(answer["message"], f"{key}.*{cure}")

    def test_watch_and_load_send_what_differs_from_the_defaults(self) -> None:
        self.serve()
        for command, *words in [("watch", *EYE), ("load", "--script", "crowd")]:
            for options, keys in [
                ((), {}),
                (("--no-occlusion",), {"occlusion": False}),
                (("--leaf-opacity", 0), {"leaf_opacity": 0}),
                (("--leaf-opacity", 0.75), {"leaf_opacity": 0.75}),
            ]:
                with Tap(self.port) as tap:
                    done = sough(command, f"127.0.0.1:{tap.port}", *words, "--seconds", 1, *options)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(tap.occlusion_keys(), [keys], (command, options))
            done = sough(command, self.address, *words, "--seconds", 1, "--leaf-opacity", 1.5)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, "--leaf-opacity.*0 to 1")

    def test_watch_can_hold_a_hidden_tree_to_the_tolerance(self) -> None:
        for options in [("--no-occlusion",), ("--pin", 0)]:
            self.serve("--clock", "step", scene=SCREENED)
            _, rows = self.watch(180, *EYE, "--tolerance", 0.5, "--every", 10, "--trees", 0, *options)
            baked = sough("bake", self.scene, "--ticks", "60:180", "--every", 10, "--trees", 0, "--csv", "-")
            full = read_tips(baked.stdout.splitlines(), only_ends=True)
            self.assertLessEqual(max(errors_px(read_tips(rows), full, [0, 6, 40])), 0.5, options)
