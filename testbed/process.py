"""A running worker, seen from outside."""

import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
from prometheus_client.parser import text_string_to_metric_families

from testbed.forking import Fork
from testbed.waiting import wait_for

_open_url = build_opener(ProxyHandler({})).open


def spawn(
    arguments: Sequence[str],
    log: Path,
    env: Mapping[str, str] | None = None,
    python: str = sys.executable,
) -> "Worker":
    """A new Python process, as a user would start it."""
    with log.open("wb") as output:
        command = [python, *arguments]
        return Worker(subprocess.Popen(command, stdout=output, stderr=output, env=env), log)


class Worker:
    def __init__(self, process: "Fork | subprocess.Popen[bytes]", log: Path) -> None:
        self.process, self._log = process, log

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def cpu_seconds(self) -> float:
        times = psutil.Process(self.process.pid).cpu_times()
        return times.user + times.system

    @property
    def peak_memory_mb(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) // 1024

    def get(self, path: str) -> tuple[int, str]:
        def address() -> re.Match[str] | None:
            assert self.process.poll() is None, self.log
            return re.search(r"http://127\.0\.0\.1:\d+", self.log)

        try:
            with _open_url(wait_for(address, "the worker's port")[0] + path, timeout=30) as answer:
                return answer.status, answer.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name: str, **labels: str) -> float:
        """The sum over the series that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        found = [s.value for s in samples if s.name == name and labels.items() <= s.labels.items()]
        assert found, f"there is no metric {name}"
        return sum(found)

    def wait_until_ready(self, partitions: int | None = None) -> Self:
        def ready() -> bool:
            healthy = self.get("/health")[0] == 200
            return healthy and partitions in (None, self.metric("rumorwatch_partitions"))

        wait_for(ready, "a healthy worker")
        return self

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(30)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
