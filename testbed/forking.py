"""Starts `rumorwatch` in a fork of a process that has its libraries loaded, to save seconds."""

import multiprocessing
import os
import pkgutil
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired

from rumorwatch.model import architectures

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "rumorwatch.cli.main",
        "rumorwatch.stream.worker.process",
        "rumorwatch.stories.on_kafka",
        *(
            m.name
            for m in pkgutil.iter_modules(architectures.__path__, f"{architectures.__name__}.")
        ),
    ]
)


class Fork:
    """As much of `subprocess.Popen` as the harness uses. `prepare` runs first, in the child."""

    def __init__(
        self,
        arguments: Sequence[str],
        log: Path,
        env: Mapping[str, str] | None,
        prepare: Callable[[], None] | None,
    ) -> None:
        log.touch()
        environment = dict(os.environ if env is None else env)
        self._process = _CONTEXT.Process(target=_run, args=(arguments, log, environment, prepare))
        self._process.start()
        assert self._process.pid is not None
        self.pid = self._process.pid

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        if (status := self.poll()) is None:
            raise TimeoutExpired("rumorwatch", timeout or 0)
        return status

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


def _run(
    arguments: Sequence[str], log: Path, env: Mapping[str, str], prepare: Callable[[], None] | None
) -> None:
    import torch

    from rumorwatch.cli.main import main

    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    os.environ.clear()
    os.environ.update(env)
    torch.set_num_threads(1)  # It was imported before the program could set this.
    if prepare is not None:
        prepare()
    sys.argv[1:] = arguments
    main()
