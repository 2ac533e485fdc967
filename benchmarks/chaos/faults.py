"""Each fault strikes a trial that has settled, checks that it struck, and puts the workers back."""

import resource
import shutil
import signal
from collections.abc import Callable
from functools import partial

from benchmarks.chaos.trial import PARTITIONS, Seat, Trial
from rumorwatch.stream.state import layout

Fault = Callable[[Trial, Seat], None]


def kill(trial: Trial, seat: Seat) -> None:
    seat.worker.kill()
    trial.restart(seat)


def kill_in_flood(trial: Trial, seat: Seat) -> None:
    trial.step(10_000)
    kill(trial, seat)


def kill_and_delete_folder(trial: Trial, seat: Seat) -> None:
    seat.worker.kill()
    shutil.rmtree(seat.folder)
    trial.restart(seat)


def kill_and_put_back_stale_folder(trial: Trial, seat: Seat) -> None:
    seat.worker.signal(signal.SIGSTOP)
    stale = shutil.copytree(seat.folder, seat.folder.with_suffix(".stale"))
    seat.worker.signal(signal.SIGCONT)
    _await_commit(trial, seat)
    seat.worker.kill()
    shutil.rmtree(seat.folder)
    stale.rename(seat.folder)
    trial.restart(seat)


def kill_and_damage_folder(trial: Trial, seat: Seat) -> None:
    seat.worker.kill()
    patterns = ("*.sst", "*.log", "MANIFEST-*", "CURRENT")
    files = sorted(path for pattern in patterns for path in seat.folder.rglob(pattern))
    for path in trial.rng.sample(files, len(files) // 2):
        content = path.read_bytes()
        cut = trial.rng.randint(0, len(content))
        match trial.rng.choice(["scribble", "truncate", "remove"]):
            case "scribble":
                path.write_bytes(content[:cut] + trial.rng.randbytes(16) + content[cut + 16 :])
            case "truncate":
                path.write_bytes(content[:cut])
            case "remove":
                path.unlink()
    trial.restart(seat)


def kill_while_starting(trial: Trial, seat: Seat) -> None:
    kill_and_delete_folder(trial, seat)
    trial.run_until(lambda: any(seat.folder.rglob("CURRENT")), "the restore to begin")
    kill(trial, seat)


def restore_from_compacted_changelog(trial: Trial, seat: Seat) -> None:
    def first_ledger() -> int:
        ledgers = (m for m in trial.changelog() if m.key == layout.LEDGER_KEY and not m.partition)
        return int(next(ledgers).offset)

    _await_commit(trial, seat)
    before = first_ledger()
    trial.run_until(lambda: first_ledger() > before, "Kafka to compact the changelog")
    kill_and_delete_folder(trial, seat)


def terminate(trial: Trial, seat: Seat) -> None:
    assert seat.worker.stop() == 0, seat.worker.log
    trial.restart(seat)


def scale(trial: Trial, seat: Seat) -> None:
    """From one worker to three, or back."""
    if len(trial.seats) == 1:
        for _ in range(PARTITIONS - 1):
            trial.add_seat()
        return
    while len(trial.seats) > 1:
        leaver = trial.seats.pop().worker
        assert leaver.stop() == 0, leaver.log
        trial.step()


def pause_in_transaction(trial: Trial, seat: Seat) -> None:
    """It sleeps until others have its partitions and have moved them on."""
    refused = seat.worker.metric("rumorwatch_failed_commits_total")
    _set_off("pause_in_transaction", trial, seat)
    alone = len(trial.seats) == 1
    if alone:
        trial.add_seat()
    everyone, trial.seats = trial.seats, [other for other in trial.seats if other is not seat]
    trial.settle()
    _await_commit(trial, trial.seats[0])
    trial.seats = everyone
    seat.worker.signal(signal.SIGCONT)
    trial.run_until(
        lambda: seat.worker.metric("rumorwatch_failed_commits_total") > refused, "the refusal"
    )
    if alone:
        scale(trial, seat)


def restart_broker(trial: Trial, seat: Seat) -> None:
    trial.broker.stop(kill=trial.rng.random() < 0.5)
    trial.broker.start()
    _await_commit(trial, seat)


def fill_disk(trial: Trial, seat: Seat) -> None:
    """The kernel refuses to let its files grow much beyond the size of its log."""
    limit = len(seat.worker.log) + 4096
    resource.prlimit(seat.worker.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
    _await_failure(trial, seat)
    assert "File too large" in seat.worker.log, seat.worker.log
    trial.restart(seat)


def swap_model(trial: Trial, seat: Seat) -> None:
    trial.roll_out_next_model()


def _survivable(name: str, trial: Trial, seat: Seat) -> None:
    _set_off(name, trial, seat)
    _await_commit(trial, seat)


def _fatal(name: str, trial: Trial, seat: Seat) -> None:
    _set_off(name, trial, seat)
    _await_failure(trial, seat)
    trial.restart(seat)


def _fatal_in_swap(name: str, trial: Trial, seat: Seat) -> None:
    seat.trigger.write_text(name)
    trial.roll_out_next_model()
    _await_failure(trial, seat)
    assert not seat.trigger.exists()
    trial.restart(seat)


def _in_stories(
    fault: Callable[[str, Trial, Seat], None], name: str, trial: Trial, _: Seat
) -> None:
    fault(f"{name}_of_stories", trial, trial.leader())


def _paused(name: str, trial: Trial, seat: Seat) -> None:
    """It sleeps until another worker has taken the stories stage over, and wakes to commit."""
    _set_off(name, trial, seat)
    if alone := len(trial.seats) == 1:
        trial.add_seat()
    everyone, trial.seats = trial.seats, [other for other in trial.seats if other is not seat]
    trial.settle()
    trial.leader()
    trial.seats = everyone
    seat.worker.signal(signal.SIGCONT)
    trial.run_until(lambda: "stories stage starts again" in seat.worker.log, "the refusal")
    if alone:
        scale(trial, seat)


def _set_off(name: str, trial: Trial, seat: Seat) -> None:
    seat.trigger.write_text(name)
    trial.run_until(lambda: not seat.trigger.exists(), name)


def _await_commit(trial: Trial, seat: Seat) -> None:
    before = seat.worker.metric("rumorwatch_events_total")
    trial.run_until(lambda: seat.worker.metric("rumorwatch_events_total") > before, "a commit")


def _await_failure(trial: Trial, seat: Seat) -> None:
    trial.run_until(lambda: seat.worker.process.poll() is not None, "the worker to exit")
    assert seat.worker.process.poll() != 0


FAULTS: dict[str, Fault] = {
    **{
        fault.__name__: fault
        for fault in (
            kill,
            kill_in_flood,
            kill_and_delete_folder,
            kill_and_put_back_stale_folder,
            kill_and_damage_folder,
            kill_while_starting,
            restore_from_compacted_changelog,
            terminate,
            scale,
            pause_in_transaction,
            restart_broker,
            fill_disk,
            swap_model,
        )
    },
    **{
        name: partial(fault, name)
        for fault, names in (
            (_survivable, ("failed_send", "lost_acknowledgement")),
            (
                _fatal,
                ("kill_before_commit", "kill_after_commit", "model_raises", "model_gives_nan"),
            ),
            (_fatal_in_swap, ("kill_before_swap_commits", "kill_after_swap_commits")),
        )
        for name in names
    },
    **{
        f"{name}_of_stories": partial(_in_stories, fault, name)
        for fault, name in (
            (_survivable, "lost_acknowledgement"),
            (_fatal, "kill_before_commit"),
            (_fatal, "kill_after_commit"),
            (_paused, "pause_in_transaction"),
        )
    },
}


def inflict(trial: Trial, name: str) -> None:
    trial.run_a_while()
    FAULTS[name](trial, trial.rng.choice(trial.seats))
    trial.settle()
