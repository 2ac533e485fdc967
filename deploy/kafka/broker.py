"""Runs a one-node Apache Kafka broker on loopback, with no Docker. Needs Java 25 and Maven.

    python deploy/kafka/broker.py [--port 9092] [--data DIR]
    python deploy/kafka/broker.py -- COMMAND...

The first form runs until Ctrl-C. The second runs COMMAND with RUMORWATCH_BROKER set, then stops.
"""

import argparse
import base64
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
START_SECONDS = 120
_FAST_JAVA = ["-XX:+UseG1GC"]
_LIGHT_JAVA = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]  # For nodes that share a machine.


class BrokerError(Exception):
    pass


def missing_tool() -> str | None:
    """Why the broker cannot run here, if it cannot."""
    if not shutil.which("java"):
        return "Kafka needs Java 25, and `java` is not on PATH"
    if not _jar_folder().exists() and not shutil.which("mvn"):
        return "Kafka's jars are fetched with Maven, and `mvn` is not on PATH"
    return None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Quorum:
    """What the nodes of one cluster share: its id, and each node's address as a controller."""

    def __init__(self, size: int = 1) -> None:
        self.id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.controllers = {node: f"127.0.0.1:{free_port()}" for node in range(1, size + 1)}


class Broker:
    """One node, which is both broker and controller. It can be stopped and started again."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        settings: Mapping[str, str] | None = None,
        quorum: Quorum | None = None,
        node: int = 1,
    ) -> None:
        self.folder, self.node, self._quorum = folder, node, quorum
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._settings = settings or {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if reason := missing_tool():
            raise BrokerError(reason)
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except OSError:
            raise BrokerError(f"port {self.port} is in use; choose another with --port") from None
        self.folder.mkdir(parents=True, exist_ok=True)
        # Java runs in the folder, since Kafka's settings cannot hold every path: a comma splits
        # one, a backslash escapes, and they are read as Latin-1.
        config, quorum = "server.properties", self._quorum or Quorum()
        lines = (f"{key}={value}\n" for key, value in self._config(quorum).items())
        (self.folder / config).write_text("".join(lines))
        java = [
            "java",
            "-Xmx1g",
            *(_LIGHT_JAVA if self._quorum else _FAST_JAVA),
            "-cp",
            f"{_fetch_jars()}{os.sep}*",
        ]
        log = self.folder / "broker.log"
        if not (self.folder / "logs" / "meta.properties").exists():
            formatting = ["kafka.tools.StorageTool", "format", f"-t={quorum.id}", f"-c={config}"]
            _run([*java, *formatting], self.folder)
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [*java, "kafka.Kafka", config], stdout=output, stderr=output, cwd=self.folder
            )
        deadline = time.monotonic() + START_SECONDS
        while b"Kafka Server started" not in (written := log.read_bytes()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                # After an error come pages of shutting down, which say nothing of the cause.
                cause = written.partition(b" ERROR ")[2][:2000] or written[-2000:]
                raise BrokerError(f"Kafka did not start:\n{cause.decode(errors='replace')}")
            time.sleep(0.1)

    def stop(self, kill: bool = False) -> None:
        if self._process is not None:
            self._process.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
            try:
                self._process.wait(20)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def log_bytes(self, pattern: str) -> int:
        """On disk, of the topics whose names match."""
        return sum(path.stat().st_size for path in self.folder.glob(f"logs/{pattern}-*/*.log"))

    def wait(self) -> int:
        return self._process.wait() if self._process else 0

    def _config(self, quorum: Quorum) -> dict[str, object]:
        controller, replicas = quorum.controllers[self.node], min(len(quorum.controllers), 3)
        settings = dict(self._settings)
        more_listeners = settings.pop("listeners", None)
        return {
            "process.roles": "broker,controller",
            "node.id": self.node,
            "controller.quorum.voters": ",".join(
                f"{n}@{at}" for n, at in quorum.controllers.items()
            ),
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}"
            + (f",{more_listeners}" if more_listeners else ""),
            "log.dirs": "logs",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            # Few partitions make the first start quick.
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": replicas // 2 + 1,
            "transaction.state.log.num.partitions": 2,
            **settings,
        }


@contextmanager
def running_broker(
    folder: Path | None = None, port: int | None = None, settings: Mapping[str, str] | None = None
) -> Iterator[Broker]:
    """With no folder, the broker's data is deleted when it stops."""
    with tempfile.TemporaryDirectory(prefix="kafka-") as scratch:
        broker = Broker(folder or Path(scratch), port, settings)
        try:
            broker.start()
            yield broker
        finally:
            broker.stop(kill=folder is None)


@contextmanager
def running_brokers(count: int, settings: Mapping[str, str]) -> Iterator[list[Broker]]:
    """One cluster, whose data is deleted when it stops."""
    quorum = Quorum(count)
    with tempfile.TemporaryDirectory(prefix="kafka-") as scratch:
        brokers = [
            Broker(Path(scratch, str(node)), None, settings, quorum, node)
            for node in quorum.controllers
        ]
        try:
            with ThreadPoolExecutor(count) as pool:  # None is ready until most are up.
                list(pool.map(Broker.start, brokers))
            yield brokers
        finally:
            for broker in brokers:
                broker.stop(kill=True)


def _jar_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
    return cache / "rumorwatch" / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"


def _fetch_jars() -> Path:
    if not (folder := _jar_folder()).exists():
        print("Fetching Apache Kafka with Maven (once)...", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            jars = Path(scratch) / "jars"
            goal = "dependency:copy-dependencies"
            _run(["mvn", "-B", "-q", "-f", str(POM), goal, f"-DoutputDirectory={jars}"])
            with suppress(OSError):  # Another launcher may have finished first.
                jars.rename(folder)
    return folder


def _run(command: list[str], folder: Path | None = None) -> None:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=folder)
    if result.returncode:
        raise BrokerError(f"{command[0]} failed:\n{(result.stdout + result.stderr)[-2000:]}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, help="default: 9092, or a free one with a command")
    parser.add_argument("--data", type=Path, help="keep the topics here; default: delete them")
    parser.add_argument("command", nargs="*")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with running_broker(
            options.data, options.port or (None if options.command else 9092)
        ) as broker:
            print(f"Kafka is listening on {broker.address}", file=sys.stderr)
            if not options.command:
                return broker.wait()
            return subprocess.call(
                options.command, env={**os.environ, "RUMORWATCH_BROKER": broker.address}
            )
    except BrokerError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130 if options.command else 0


if __name__ == "__main__":
    sys.exit(main())
