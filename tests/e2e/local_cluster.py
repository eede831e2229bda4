"""Real NATS servers on loopback, for `./dev cluster`, the tests and the benchmark."""

import argparse
import contextlib
import functools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATIENCE_S = 240
FIRST_DAEMON_PORT = 7684


@functools.cache
def nats_can_sync() -> bool:
    """A server before 2.10 refuses the setting."""
    words = subprocess.run(["nats-server", "--version"], check=True, capture_output=True, text=True).stdout
    return [int(number) for number in re.findall(r"\d+", words)[:2]] >= [2, 10]


class NatsServer:
    """It picks its own ports, and keeps them and its store if it is started again."""

    def __init__(self, folder: Path, name: str, settings: str = "", routes: list[int] | None = None) -> None:
        self.folder, self.name, self.settings, self.routes = folder / name, name, settings, routes
        self.folder.mkdir()
        self.ports = {"nats": -1, "monitoring": -1, "cluster": -1}
        self.start()

    def write_settings(self) -> Path:
        sync = "sync_interval: always" if nats_can_sync() else ""
        text = f"""server_name: {self.name}
            listen: "127.0.0.1:{self.ports["nats"]}"
            http: "127.0.0.1:{self.ports["monitoring"]}"
            ports_file_dir: "{self.folder}"
            log_file: "{self.folder}/log"
            jetstream {{ store_dir: "{self.folder}", {sync} }}
            write_deadline: "250ms"
            {self.settings}
            """
        if self.routes:
            routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in self.routes)
            listen = f'listen: "127.0.0.1:{self.ports["cluster"]}"'
            text += f"cluster {{ name: sough, {listen}, no_advertise: true, routes: [{routes}] }}\n"
        (self.folder / "conf").write_text(text)
        return self.folder / "conf"

    def start(self) -> None:
        self.process = subprocess.Popen(["nats-server", "-c", self.write_settings()])
        ports_file = self.folder / f"nats-server_{self.process.pid}.ports"
        try:
            self.await_condition(lambda: ports_file.exists() and ports_file.read_text().endswith("}"))
        except BaseException:
            self.kill()
            raise
        for kind, urls in json.loads(ports_file.read_text()).items():
            self.ports[kind] = int(urls[0].rsplit(":", 1)[1])
        self.url = f"nats://127.0.0.1:{self.ports['nats']}"

    def await_condition(self, condition: Callable[[], object]) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline_s:
                log = self.folder / "log"
                raise RuntimeError(f"nats-server is not working\n{log.read_text() if log.exists() else ''}")
            time.sleep(0.02)

    def ask(self, path: str) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.ports['monitoring']}/{path}", timeout=PATIENCE_S) as answer:
            return json.load(answer)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def routes_to(stack: contextlib.ExitStack, servers: list[NatsServer], count: int) -> list[int]:
    """JetStream expects as many servers as routes, so any that are lacking go to a closed port of ours."""
    ports = [server.ports["cluster"] for server in servers]
    while len(ports) < count:
        nowhere = stack.enter_context(socket.socket())
        nowhere.bind(("127.0.0.1", 0))
        ports.append(nowhere.getsockname()[1])
    return ports


def left_out(servers: list[NatsServer]) -> list[NatsServer]:
    """Those that know of no leader, or that the leader has not counted."""
    views = {server: server.ask("jsz").get("meta_cluster", {}) for server in servers}
    counted = {peer["name"] for view in views.values() for peer in view.get("replicas", [])}
    counted |= {view.get("leader") for view in views.values()}
    return [server for server in servers if server.name not in counted or not views[server].get("leader")]


def await_all_counted(servers: list[NatsServer]) -> None:
    """On a busy machine, NATS 2.10.27 now and then fails to join the others until it is restarted."""
    started_s, wait_s = time.monotonic(), 3
    while absent := left_out(servers):
        if wait_s > PATIENCE_S:
            raise RuntimeError(f"nats-server is not joining\n{(absent[0].folder / 'log').read_text()}")
        if time.monotonic() > started_s + wait_s:
            for server in absent:
                server.kill()
                server.start()
            started_s, wait_s = time.monotonic(), 2 * wait_s
        time.sleep(0.02)


def add_servers(stack: contextlib.ExitStack, folder: Path, servers: list[NatsServer], count: int) -> None:
    """Brings a cluster up to `count` servers, and returns once they have chosen a leader."""
    for number in range(len(servers), count):
        routes = routes_to(stack, servers, count) if count > 1 else None
        servers.append(NatsServer(folder, f"nats{number}", routes=routes))
        stack.callback(servers[-1].kill)
    if count > 1:
        await_all_counted(servers)


def start_servers(stack: contextlib.ExitStack, folder: Path, count: int = 3) -> list[NatsServer]:
    """They are stopped when `stack` is closed."""
    servers: list[NatsServer] = []
    add_servers(stack, folder, servers, count)
    return servers


def stop_daemon(daemon: "subprocess.Popen[bytes]") -> None:
    daemon.terminate()
    daemon.wait()


def start_daemons(stack: contextlib.ExitStack, command: list[str], first_port: int) -> bool:
    addresses = [f"127.0.0.1:{first_port and first_port + number}" for number in range(3)]
    # The page that one daemon served may be sent to any other.
    pages = [f"http://{host}:{first_port + n}" for host in ("127.0.0.1", "localhost") for n in range(3)]
    daemons = []
    for address in addresses:
        words = [*command, "--listen", address, *(["--allow-origin", ",".join(pages)] if first_port else [])]
        daemons.append(subprocess.Popen(words, stdout=subprocess.PIPE))
        stack.callback(stop_daemon, daemons[-1])
    for daemon in daemons:
        assert daemon.stdout
        line = daemon.stdout.readline().decode().strip()
        if not line:
            return False
        print(f"{line} as process {daemon.pid}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs a cluster on loopback until it is interrupted.")
    parser.add_argument("--daemon", help="soughd, to run three of; without it there is only NATS")
    parser.add_argument("--port", type=int, default=FIRST_DAEMON_PORT, help="the first daemon's; 0 picks")
    parser.add_argument("--servers", type=int, default=3, help="of NATS")
    parser.add_argument("options", nargs="*", help="the scene, and any of soughd's options")
    asked = parser.parse_args()
    if not shutil.which("nats-server"):
        sys.exit("cluster: there is no nats-server on the path; install it")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = start_servers(stack, folder, asked.servers)
        # The daemons' record of this forest goes when the forest does.
        os.environ["XDG_STATE_HOME"] = str(folder)
        urls = ",".join(server.url for server in servers)
        print(
            f"NATS at {urls} as processes",
            *(server.process.pid for server in servers),
            "in",
            folder,
            flush=True,
        )
        if asked.daemon and not start_daemons(
            stack, [asked.daemon, *asked.options, "--nats", urls], asked.port
        ):
            return 1
        while True:
            signal.pause()
    return 0


if __name__ == "__main__":
    sys.exit(main())
