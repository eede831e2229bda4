"""Games that are built outside the checkout."""

import re
import shutil
from pathlib import Path

from harness import ONE_TREE, PATIENCE_S, ROOT, DaemonTest

OUTSIDE = ROOT / "tests/e2e/outside"


class GameTest(DaemonTest):
    def git_url(self) -> str:
        """Of the files as they are now, which may not have been committed."""
        remote = self.folder / "remote.git"
        author = ["-c", "user.name=t", "-c", "user.email=t@t"]
        git = ["git", f"--git-dir={remote}", f"--work-tree={ROOT}", *author]
        self.call("git", "init", "--bare", "--initial-branch=main", remote)
        self.call(*git, "add", "--all", cwd=ROOT)
        self.call(*git, "commit", "--no-gpg-sign", "--message=all", cwd=ROOT)
        return remote.as_uri()

    def build_games(self, *options: str, embedded: bool = False) -> list[Path]:
        """The same game, with shared libraries and with static ones."""
        game = self.folder / ("embedded" if embedded else "game")
        shutil.copytree(OUTSIDE / "embedded" if embedded else OUTSIDE, game)
        shutil.copy(ROOT / "clients/examples" / ("embed.c" if embedded else "follow.c"), game)
        (game / "scene.yaml").write_text(ONE_TREE)
        self.call("cmake", "-S", game, "-B", game / "build", "-G", "Ninja", *options)
        self.call("cmake", "--build", game / "build")
        return [game / "build/game_shared", game / "build/game_static"]

    def assert_trees_move(self, games: list[Path], *arguments: object) -> None:
        for game in [self.start(program, *arguments, cwd=program.parent) for program in games]:
            places = set(re.findall(r"at (.*)", game.communicate(timeout=PATIENCE_S)[0]))
            self.assertEqual(game.returncode, 0)
            self.assertGreater(len(places), 5, game.args)
