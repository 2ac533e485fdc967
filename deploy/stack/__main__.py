"""Runs Kafka, workers, notify, the console, Prometheus and Alertmanager on loopback, until Ctrl-C.

Pages are printed here, and a service that stops is started again.
RUMORWATCH_* variables reach the services.
"""

import argparse
import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn

from platformdirs import user_state_path

from deploy.stack.programs import Programs, StackError, missing_monitor
from deploy.stack.supervisor import Supervisor
from deploy.stack.webhook import receiving
from rumorwatch.cli.options import CONSOLE_PORT
from rumorwatch.cli.terminal import printable

_printed: dict[str, str] = {}


def _print_page(alert: dict[str, Any]) -> None:
    """Alertmanager repeats a whole group whenever one of its alerts changes."""
    if _printed.get(alert["fingerprint"]) != alert["status"]:
        _printed[alert["fingerprint"]] = alert["status"]
        notes = alert["annotations"]
        line = f"{alert['status'].upper()} {alert['labels']['alertname']}: {notes['description']}"
        print(printable(f"{line} {notes.get('console') or notes.get('runbook')}"), flush=True)


def _on_stop_signals(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, handler)


def _run(data: Path, worker_count: int, offset: int) -> NoReturn:
    if reason := missing_monitor():
        raise StackError(reason)
    with ExitStack() as stack:
        webhook = stack.enter_context(receiving(_print_page))
        programs = stack.enter_context(Programs(data))
        stack.callback(_on_stop_signals, signal.SIG_IGN)  # A second Ctrl-C must leave no orphans.
        print("Starting Kafka. The first time, Maven fetches it.", file=sys.stderr)
        broker = programs.kafka(9092 + offset)
        kafka = f"--broker={broker.address}"
        alertmanager = programs.alertmanager(9093 + offset, webhook)
        workers = [
            programs.rumorwatch(
                f"worker-{n}", 9470 + n + offset, "worker", kafka, f"--state={data}"
            )
            for n in range(worker_count)
        ]
        console = programs.rumorwatch(
            "console", CONSOLE_PORT + offset, "console", kafka, f"--state={data}"
        )
        links = f"--alertmanager={alertmanager.url}", f"--console-url={console.url}"
        notify = programs.rumorwatch("notify", 9469 + offset, "notify", kafka, *links)
        ports = [worker.port for worker in workers]
        programs.prometheus(9090 + offset, alertmanager.port, ports, notify.port)

        while sum(program.is_listening() for program in programs.running) < len(programs.running):
            time.sleep(0.2)
        for program in programs.running:
            shown = program.address if program is broker else program.url
            print(f"{program.name:<13} {shown}", file=sys.stderr)
        print(f"Data and logs are in {data}. Ctrl-C stops everything.", file=sys.stderr)
        supervisor = Supervisor(programs.running)
        while True:
            time.sleep(1)
            for news in supervisor.look(time.monotonic()):
                print(printable(news), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make stack", description=__doc__)
    default_data = user_state_path("rumorwatch") / "stack"
    parser.add_argument("--data", type=Path, default=default_data, help="default: %(default)s")
    parser.add_argument("--workers", type=int, choices=range(1, 9), default=2, metavar="1-8")
    parser.add_argument("--port-offset", type=int, default=0, help="add this to every port")
    options = parser.parse_args()
    _on_stop_signals(signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            _run(options.data.resolve(), options.workers, options.port_offset)
    except StackError as error:
        sys.exit(f"error: {error}")


main()
