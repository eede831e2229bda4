"""What the two libraries link, and what they leave to the game."""

import re

from harness import BIN, DaemonTest

BUILD = BIN.parent
# Anything else must be looked at before it is added: the core has no thread, file, socket or clock, and no
# way to end the process. A compiler's own checks and helpers begin with two underscores, as does assert().
CORE_MAY_IMPORT = re.compile(
    r"""(ZSTD|msgpack|amd|ldl)_\w+ | _GLOBAL_OFFSET_TABLE_
    | (a?(sin|cos|tan)h?|sincos|atan2|cbrt|sqrt|hypot|pow|exp(2|m1)?|i?log(b|2|10|1p)?|ldexp|frexp)f?
    | (floor|ceil|trunc|l{0,2}(round|rint)|nearbyint|fmin|fmax|fmod|fma|remainder)f?
    | mem(chr|cmp|cpy|move|set) | str(chr|n?cmp|c?spn|n?len) | qsort | bsearch | (__)?v?snprintf(_chk)?
    | malloc | calloc | realloc | aligned_alloc | free | _setjmp | (__)?longjmp(_chk)?
    | __(tls_get_addr|cpu_model|cpu_features2|popcountdi2|stack_chk_\w+|mem\w+_chk|aarch64_\w+)""",
    re.VERBOSE,
)


class Libraries(DaemonTest):
    def names(self, *options: object) -> set[str]:
        return {line.split()[-1] for line in self.call("nm", *options).splitlines() if len(line.split()) > 1}

    def test_the_core_imports_no_thread_file_socket_or_exit(self) -> None:
        imported = self.names("--undefined-only", BUILD / "lib/libsough_core.a")
        self.assertIn("msgpack_unpack", imported)
        self.assertEqual({name for name in imported if not CORE_MAY_IMPORT.fullmatch(name)}, set())
        needed = re.findall(r"NEEDED.*\[(\w+)", self.call("readelf", "-d", BUILD / "lib/libsough_core.so"))
        self.assertLessEqual(
            set(needed), {"libmsgpack", "libmsgpackc", "libzstd", "libamd", "libldl", "libm", "libc", "ld"}
        )

    def test_only_the_heap_uses_the_c_librarys_allocator(self) -> None:
        parts = "proto/libsough_proto proto/libsough_wire sim/libsough_physics sim/libsough_rules"
        parts += " lod/libsough_lod clients/libsough_embed clients/libsough_client"
        listing = self.call("nm", "-A", "--undefined-only", *(BUILD / f"{part}.a" for part in parts.split()))
        users = re.findall(r":(\w+)\.c\.o: +U (?:malloc|calloc|realloc|free|strn?dup)$", listing, re.M)
        self.assertEqual(set(users), {"heap"})

    def test_the_sdk_holds_no_solver_and_the_core_no_importer(self) -> None:
        sdk, core = (
            self.names("--defined-only", BUILD / f"lib/lib{name}.a") for name in ("sough", "sough_core")
        )
        self.assertTrue("plant_new" in core and "plant_new" not in sdk)
        self.assertIn("scene_load", self.names("--defined-only", BIN / "sough"))
        self.assertNotIn("scene_load", core)
        shown = self.names("--defined-only", "--extern-only", BUILD / "lib/libsough_core.a")
        self.assertEqual({name for name in shown if not name.startswith("sough_")}, set())
