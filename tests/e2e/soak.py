"""Runs a daemon while viewers and misfits come and go, and says whether its memory stays flat.

usage: soak.py [MINUTES]      With a sanitized daemon, the exit status also tells of leaks.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import misfits
from harness import BIN, ROOT, read_metrics, wait_until

ROUND_S = 20
SCRIPT = """sough: 1
viewers:
  - {path: crowd, count: 2}
  - {path: crowd, count: 3, join: 2, leave: 9, spread: 4}
  - {path: fly, join: 8, leave: 14}
  - {path: crowd, read_kbit_s: 200, leave: 12}
commands:
  - {time: 6, wind: {speed: %d}}
"""
ALLOWED_GROWTH = 0.05


def run_round(port: int, script: Path, dice: random.Random) -> int:
    """Returns the good viewers' errors."""
    script.write_text(SCRIPT % dice.randrange(2, 7))
    call = [str(BIN / "sough"), "load", f"127.0.0.1:{port}", "--script", str(script), "--json"]
    with subprocess.Popen(
        [*call, "--seconds", str(ROUND_S)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as load:
        with misfits.stall(port):
            for misfit in misfits.MISFITS * 2:
                misfits.run(misfit, port, dice)
        return int(json.loads(load.communicate()[0])["errors"])


def soak(pid: int, port: int, minutes: float, folder: Path) -> bool:
    dice, start_s, errors = random.Random(1), time.monotonic(), 0
    samples_mib: list[float] = []
    descriptors = []
    while len(samples_mib) < 3 or time.monotonic() - start_s < 60 * minutes:
        errors += run_round(port, folder / "script.yaml", dice)
        wait_until(lambda: read_metrics(port)["sough_sockets"] == 1)
        found = read_metrics(port)
        samples_mib.append(found["process_resident_memory_bytes"] / 2**20)
        descriptors.append(len(os.listdir(f"/proc/{pid}/fd")))
        print(f"{(time.monotonic() - start_s) / 60:5.1f} min {samples_mib[-1]:7.1f} MiB", flush=True)
    # The first third fills the caches.
    third = len(samples_mib) // 3
    middle, last = (statistics.median(part) for part in (samples_mib[third:-third], samples_mib[-third:]))
    ended = sum(value for name, value in found.items() if name.startswith("sough_disconnects_total"))
    print(f"{ended:.0f} connections, {errors} errors, {min(descriptors)} to {max(descriptors)} descriptors")
    print(f"memory: {middle:.1f} MiB in the middle third, {last:.1f} MiB in the last")
    # The scrape's own socket may not have closed yet.
    return errors == 0 and last <= (1 + ALLOWED_GROWTH) * middle and max(descriptors) <= min(descriptors) + 2


def main(minutes: str = "30") -> int:
    call = [str(BIN / "soughd"), str(ROOT / "scenes/grove.yaml"), "--listen", "127.0.0.1:0"]
    call += ["--log-level", "error", "--max-tolerance", "1e9"]
    with subprocess.Popen(call, stdout=subprocess.PIPE) as daemon, tempfile.TemporaryDirectory() as folder:
        try:
            assert daemon.stdout
            flat = soak(
                daemon.pid, int(daemon.stdout.readline().split(b":")[-1]), float(minutes), Path(folder)
            )
        finally:
            daemon.terminate()
    print(f"{'flat' if flat else 'NOT flat'}; the daemon exited with {daemon.returncode}")
    return 0 if flat and daemon.returncode == 0 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
