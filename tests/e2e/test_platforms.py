"""What differs between distributions: their packages for ./dev, and msgpack-c's pkg-config file for CMake."""

import os
import shutil
import subprocess

from harness import PATIENCE_S, ROOT, DaemonTest

# What ./dev needs besides the programs that a test stands in for.
SHELL_TOOLS = "awk bash cat dirname env find flock grep id mkdir nproc rm sed sort test"
# Packages are named in $OFFERED, and what each depends on in $DEPENDS, as PACKAGE=DEPENDENCY.
APT_CACHE = """for word; do name=$word; done
case " $* " in
*" show "*) for each in $OFFERED; do [ "$each" != "$name" ] || echo "Filename: $name.deb"; done ;;
*) for each in $DEPENDS; do [ "${each%=*}" != "$name" ] || echo "  Depends: ${each#*=}"; done ;;
esac"""
APT_GET = """case " $* " in
*" install "* | *" download "*) echo "$@" >>"$CALLS" ;;
esac"""


class Platforms(DaemonTest):
    def run_dev(self, *command: str, offered: str, depends: str = "") -> tuple[str, list[str]]:
        """Runs a copy of ./dev where nothing is installed. Returns what it said, and asked apt for."""
        programs, calls = self.folder / "bin", self.folder / "calls"
        programs.mkdir()
        for name in SHELL_TOOLS.split():
            (programs / name).symlink_to(shutil.which(name) or name)
        stand_ins = {
            **dict.fromkeys(("cmake", "ctest", "dpkg", "dpkg-deb", "npm"), ""),
            "apt-cache": APT_CACHE,
            "apt-get": APT_GET,
            "sudo": '"$@"',
            "chromium-browser": "echo 'requires the chromium snap to be installed'; exit 1",
        }
        for name, script in stand_ins.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        env = {"PATH": str(programs), "CALLS": str(calls), "OFFERED": f"dpkg {offered}", "DEPENDS": depends}
        dev = shutil.copy(ROOT / "dev", self.folder)
        done = subprocess.run([dev, *command], env=env, capture_output=True, text=True, timeout=PATIENCE_S)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr, calls.read_text().split()

    def test_tests_go_on_where_chromium_is_only_a_snap(self) -> None:
        said, asked = self.run_dev("test", offered="mono-mcs godot3-server promtool")
        self.assertIn("cannot install chromium", said)
        self.assertNotIn("chromium", asked)
        self.assertLessEqual({"mono-mcs", "godot3-server", "promtool"}, set(asked))

    def test_a_cross_build_asks_apt_what_the_libraries_are_called(self) -> None:
        depends = """libuv1-dev=libuv1t64 libmsgpack-dev=libmsgpack-c-dev libmsgpack-c-dev=libmsgpack-c2
            libpng-dev=libc6-dev"""
        _, asked = self.run_dev("cross", "aarch64", offered="", depends=depends)
        self.assertLessEqual({"libuv1t64", "libmsgpack-c-dev", "libmsgpack-c2"}, set(asked))
        self.assertFalse({"libuv1", "libmsgpackc2", "libc6-dev"} & set(asked))

    def test_cmake_accepts_the_relative_includedir_of_msgpack_6(self) -> None:
        prefix = self.folder / "prefix"
        (prefix / "include").mkdir(parents=True)
        (prefix / "msgpack-c.pc").write_text(
            f"prefix={prefix}\nincludedir=include\n"
            "Name: MessagePack\nDescription: -\nVersion: 6.0.1\nCflags: -I${includedir}\n"
        )
        env = {**os.environ, "PKG_CONFIG_PATH": str(prefix)}
        self.call("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", "-DSOUGH_DAEMON=OFF", env=env)
        self.assertIn(f"{prefix}/include", (self.folder / "build/compile_commands.json").read_text())
