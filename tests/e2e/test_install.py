"""Each way of getting sough, used from outside the checkout."""

import os
import re

from games import GameTest
from harness import BIN, ONE_TREE, ROOT
from local_cluster import NatsServer

BUILD = BIN.parent
FOLLOW_IN_NODE = """
import { Client } from "sough";
const client = new Client(process.argv[1]);
await client.setPins([{ tree: 0n }]);
while (!client.pose(0n)) await client.next("frame");
console.log(client.pose(0n).tipsM().length / 3);
client.close();
"""


class Install(GameTest):
    def test_the_package_serves_a_forest_and_games_link_its_sdk(self) -> None:
        self.need("cpack", "dpkg", "dpkg-shlibdeps", "file", "man")
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (package,) = self.folder.glob("sough_*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends"), r"libuv1.*libzstd1")
        # Into a root of its own, which lacks the libraries that the machine itself has.
        root = self.folder / "root"
        (root / "var/lib/dpkg/updates").mkdir(parents=True)
        dpkg = [
            "dpkg",
            f"--root={root}",
            f"--log={root}/log",
            "--force-depends,not-root,bad-path,script-chrootless",
        ]
        # The package's scripts run ldconfig, which would act on the machine itself.
        (self.folder / "ldconfig").symlink_to("/bin/true")
        dpkg = ["env", f"PATH={self.folder}:{os.environ['PATH']}", *dpkg]
        self.call(*dpkg, "--install", package)
        usr = root / "usr"
        (library,) = usr.glob("lib*/**/libsough.so.0")
        for listing in (["--dynamic", str(library)], [str(library.with_name("libsough.a"))]):
            names = re.findall(r"^\w+ \w (\S+)", self.call("nm", "-g", "--defined-only", *listing), re.M)
            self.assertIn("sough_connect", names)
            self.assertEqual([name for name in names if not name.startswith("sough_")], [])
        self.assertIn("--max-connections", self.call("man", "-l", usr / "share/man/man1/soughd.1"))
        self.assertIn("--speed", self.call("man", "-l", usr / "share/man/man1/sough.1"))
        self.assertIn("ExecStart=/usr/bin/soughd ", (usr / "lib/systemd/system/soughd.service").read_text())
        self.call(usr / "bin/sough", "tree", usr / "share/sough/presets/birch.ls")

        self.serve(programs=usr / "bin", cwd=self.folder)
        self.assertEqual(self.http("/"), (200, (usr / "share/sough/viewer/index.html").read_text()))
        env = {**os.environ, "PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
        flags = self.call("pkg-config", "--cflags", "--libs", "sough", env=env).split()
        self.call("cc", usr / "share/sough/examples/follow.c", *flags, f"-Wl,-rpath,{library.parent}")
        self.assert_trees_move(
            [self.folder / "a.out", *self.build_games(f"-DCMAKE_PREFIX_PATH={usr}")], self.port
        )
        self.assert_trees_move(self.build_games(f"-DCMAKE_PREFIX_PATH={usr}", embedded=True))
        self.call(*dpkg, "--remove", "sough")
        self.assertFalse(usr.exists())

    def test_cmake_installs_to_any_prefix(self) -> None:
        prefix = self.folder / "opt"
        self.call("cmake", "--install", BUILD, "--prefix", prefix)
        self.assertIn(
            f"ExecStart={prefix}/bin/soughd ", (prefix / "lib/systemd/system/soughd.service").read_text()
        )
        self.serve(programs=prefix / "bin", cwd=self.folder)
        self.assertIn("<canvas", self.http("/")[1])

    def start_service(self, **settings: str) -> None:
        """Runs the installed unit's command as systemd would, with those lines in /etc/default/soughd."""
        unit = (self.folder / "opt/lib/systemd/system/soughd.service").read_text()
        keys = dict(re.findall(r"^(\w+)=(.*)", unit.replace("%S", str(self.folder / "var")), re.M))
        env = {**dict(re.findall(r"(\w+)=(\S*)", keys["Environment"])), **settings}
        env["SOUGHD_OPTIONS"] += " --listen 127.0.0.1:0 --log-level error"
        (self.folder / "var" / keys["StateDirectory"]).mkdir(parents=True, exist_ok=True)
        self.daemon = self.start(
            "/bin/sh", "-c", f"exec {keys['ExecStart']}", env=env, cwd=keys["WorkingDirectory"]
        )
        assert self.daemon.stdout
        self.address = self.daemon.stdout.readline().removeprefix("listening on ").strip()
        self.port = int(self.address.split(":")[1])

    def test_the_service_keeps_each_scenes_edits_unless_it_is_told_where(self) -> None:
        self.need("nats-server")
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "opt")
        nats = NatsServer(self.folder, "nats")
        self.addCleanup(nats.kill)
        self.scene.write_text(ONE_TREE)
        (self.folder / "twin.yaml").write_text(ONE_TREE)
        (self.folder / "reseeded").mkdir()
        (self.folder / "reseeded/scene.yaml").write_text(ONE_TREE.replace("seed: 3", "seed: 4"))
        own = {"SOUGHD_SCENE": str(self.scene)}
        settings: list[dict[str, str]] = [
            {},
            own,
            {"SOUGHD_SCENE": str(self.folder / "twin.yaml")},
            {"SOUGHD_SCENE": str(self.folder / "reseeded/scene.yaml")},
            {**own, "SOUGHD_OPTIONS": "--state forest.db"},
            {**own, "SOUGHD_OPTIONS": f"--nats {nats.url}"},
        ]
        for edits in (0, 1):
            for each in settings:
                self.start_service(**each)
                client = self.join()
                self.assertEqual(client.ask("stats")["edits"], edits, each)
                self.assertEqual(client.ask("edit", edit_id=1 + edits, kind="wind", speed=9)["type"], "reply")
                client.close()
                self.stop(self.daemon)
        self.start_service(**own, SOUGHD_OPTIONS="--state-folder=")
        self.assertEqual(self.ctl("stats")["edits"], 0)
        self.stop(self.daemon)
        kept = sorted(re.sub(r"-\w{16}\.", ".", path.name) for path in (self.folder / "var/sough").iterdir())
        self.assertEqual(
            kept, ["forest.db", "grove.db", "known-forests-1", "scene.db", "scene.db", "twin.db"]
        )

    def test_a_game_fetches_the_sdk_from_git(self) -> None:
        games = self.build_games(f"-DSOUGH_URL={self.git_url()}")
        self.assertEqual(
            list((self.folder / "game/build").glob("**/sim/**/*.o")), [], "it compiles no solver"
        )
        self.assertNotIn("libuv", (self.folder / "game/build/CMakeCache.txt").read_text())
        self.serve()
        self.assert_trees_move(games, self.port)

    def test_the_packed_javascript_client_follows_a_tree(self) -> None:
        self.need("npm")
        self.call(
            "npm", "pack", "--ignore-scripts", "-w", "sough", "--pack-destination", self.folder, cwd=ROOT
        )
        (package,) = self.folder.glob("sough-*.tgz")
        (self.folder / "package.json").write_text("{}")
        self.call("npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", package)
        self.assertTrue((self.folder / "node_modules/sough/dist/three/index.d.ts").exists())
        self.serve()
        self.assertGreater(
            int(self.call("node", "--input-type=module", "-e", FOLLOW_IN_NODE, self.address)), 100
        )
