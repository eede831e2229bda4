"""Scenes are read by the `sough` command that lies beside this file, since the core has no importer."""

import os
import subprocess
import tempfile
import warnings
from pathlib import Path

from ._client import SoughError
from ._native import FOLDER

BAKED_SIGNATURE = b"soughbkd"


def bake_scene(scene: str | os.PathLike[str], out: str | os.PathLike[str]) -> None:
    """Writes a YAML scene, and all the files that it names, as one file that opens quickly."""
    command = [str(FOLDER / "sough"), "bake-scene", os.path.abspath(scene), "--out", os.path.abspath(out)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise SoughError(done.stderr.strip() or f"{scene}: baking it ended with the status {done.returncode}")
    for line in done.stderr.splitlines():
        warnings.warn(line, stacklevel=2)


def baked_bytes(scene: str | os.PathLike[str]) -> bytes:
    content = Path(scene).read_bytes()
    if content.startswith(BAKED_SIGNATURE):
        return content
    with tempfile.TemporaryDirectory(prefix="sough-") as folder:
        baked = Path(folder, "scene.sough")
        bake_scene(scene, baked)
        return baked.read_bytes()
