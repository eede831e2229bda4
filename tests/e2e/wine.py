"""The DLLs for Windows, under Wine. `./dev wine` builds them and runs these."""

import math
import os
import re
import shutil
from pathlib import Path

from certificates import Authority
from harness import FOCAL_PX, ONE_TREE, ROOT, DaemonTest, rms, sough

BUILD = ROOT / "build-wine"


class Wine(DaemonTest):
    def setUp(self) -> None:
        super().setUp()
        libraries = Path(os.environ["SOUGH_SYSROOT"], "bin")
        shipped = [
            dll for name in ("*zstd", "libssl*", "libcrypto*") for dll in libraries.glob(f"{name}.dll")
        ]
        for dll in [*(BUILD / "bin").glob("*.dll"), *shipped]:
            shutil.copy(dll, self.folder)
        source, include = ROOT / "tests/e2e/engines/windows.c", ROOT / "clients/c/include"
        flags = "-Wall", "-Wextra", "-Werror", f"-I{include}"
        self.call("x86_64-w64-mingw32-gcc", *flags, source, "sough.dll", "sough_core.dll", "-o", "game.exe")
        # Without the overrides, a new prefix offers to download Mono and Gecko.
        wine = {
            "WINEPREFIX": str(ROOT / ".cache/wine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=",
        }
        self.env = {**os.environ, **wine}
        self.addCleanup(self.call, "wineserver", "--wait", env=self.env)

    def play(self, mode: str, place: object, **variables: str) -> str:
        """Checks the tree that the game draws against `bake`."""
        output = self.call("wine", "game.exe", mode, place, env={**self.env, **variables})
        rows = [line.split()[1:] for line in output.splitlines() if line.startswith("end ")]
        ends = {int(joint): [float(value) for value in end] for joint, *end in rows}
        full, start = self.bake("60:60", 60), self.bake("0:0", 1)
        error_m = rms(math.dist(end, full[60, 0, joint]) for joint, end in ends.items())
        moved_m = rms(math.dist(end, start[0, 0, joint]) for joint, end in ends.items())
        print(
            f"{mode}: {len(ends)} joints, with an error of {error_m:.4f} m in a movement of {moved_m:.4f} m"
        )
        self.assertGreater(len(ends), 100)
        self.assertLess(error_m, min(2 * 15 / FOCAL_PX, moved_m / 2))
        return output

    def test_streamed(self) -> None:
        self.serve("--clock", "step")
        self.assertIn("local 0", self.play("streamed", self.port))

    def test_streamed_over_tls(self) -> None:
        ca = Authority(self.folder)
        self.serve("--clock", "step", *ca.issue("IP:127.0.0.1"))
        self.play("streamed", self.port, SOUGH_CA_PEM=ca.path.read_text())

    def test_local_sway(self) -> None:
        self.serve("--clock", "step")
        self.assertIn("local 1", self.play("local", self.port))

    def test_embedded_with_jobs_and_after_running_out_of_memory(self) -> None:
        self.scene.write_text(ONE_TREE)
        self.assertEqual(sough("bake-scene", self.scene, "--out", self.folder / "scene.sough").returncode, 0)
        self.assertGreater(int(re.findall(r"failures (\d+)", self.play("embedded", "scene.sough"))[0]), 5)
