"""Both ways in with no daemon, each compiling sough from a git URL. `./dev outside` runs these."""

import os
import shutil

from games import OUTSIDE, GameTest
from harness import ONE_TREE, ROOT

READ_CLOUD = """
import laspy, numpy as np
cloud = laspy.read("plot.las")
leaves, ground = cloud.points[cloud.what == 2], cloud.points[cloud.classification == 2]
assert len(leaves) > 100 and 2 < np.mean(leaves.z) < 12 and np.abs(ground.z).max() < 0.01
assert np.all(np.array(ground.return_number) == np.array(ground.number_of_returns))
assert max(cloud.return_number) > 2
"""


class FromGit(GameTest):
    def test_a_cmake_project_of_40_lines_moves_a_forest(self) -> None:
        self.assertLessEqual(len((OUTSIDE / "embedded/CMakeLists.txt").read_text().splitlines()), 40)
        options = f"-DSOUGH_URL={self.git_url()}", "-DCMAKE_BUILD_TYPE=Release"
        self.assert_trees_move(self.build_games(*options, embedded=True))
        self.assertNotIn("libuv", (self.folder / "embedded/build/CMakeCache.txt").read_text())

    def test_pip_installs_what_a_script_of_10_lines_and_the_lidar_need(self) -> None:
        self.call(os.environ["SOUGH_PYTHON"], "-m", "venv", "--system-site-packages", "venv")
        python = self.folder / "venv/bin/python"
        self.call(
            python, "-m", "pip", "install", "--no-index", "--no-build-isolation", f"git+{self.git_url()}"
        )
        self.scene.write_text(ONE_TREE)
        script = shutil.copy(OUTSIDE / "embedded/sway.py", self.folder)
        self.assertLessEqual(len((self.folder / "sway.py").read_text().splitlines()), 10)
        self.assertGreater(len({line.split("at")[1] for line in self.call(python, script).splitlines()}), 4)
        lidar = shutil.copy(ROOT / "clients/examples/lidar.py", self.folder)
        self.call(python, lidar, self.scene, "plot.las", "--seconds", 1)
        self.call(python, "-c", READ_CLOUD)
        self.call(python, "-m", "mypy", "--strict", "--disable-error-code=import-untyped", script, lidar)
