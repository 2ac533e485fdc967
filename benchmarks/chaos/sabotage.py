"""Faults that must strike at one exact line of a worker. Writing a name to a file sets one off."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaConnectionError

from rumorwatch.model.classifier import Classifier
from rumorwatch.stream.engine import Engine, _Due
from rumorwatch.stream.state import rocks
from rumorwatch.stream.worker.engines import Engines
from rumorwatch.stream.worker.partition import Partition


def install(trigger: Path) -> None:
    """Call in the worker. The file is removed as its fault strikes."""
    rocks.WRITE_BUFFER_BYTES = 64 * 1024  # So that a short trial has files to damage.

    def strikes(name: str) -> bool:
        with suppress(FileNotFoundError):  # The other stage's thread may have just taken it.
            if trigger.read_text() == name:
                trigger.unlink()
                return True
        return False

    def signal_at(name: str, number: int = signal.SIGKILL) -> None:
        if strikes(name):
            os.kill(os.getpid(), number)

    commit_transaction, store = AIOKafkaProducer.commit_transaction, Partition.store
    advance, score_due = Engines.advance, Engine._score_due
    swapped = False

    async def faulty_transaction(producer: AIOKafkaProducer) -> None:
        stage = "" if current_thread() is main_thread() else "_of_stories"
        signal_at(f"kill_before_commit{stage}")
        signal_at(f"pause_in_transaction{stage}", signal.SIGSTOP)
        if strikes(f"failed_send{stage}"):
            raise KafkaConnectionError("sabotage")
        await commit_transaction(producer)
        signal_at(f"kill_after_commit{stage}")
        if strikes(f"lost_acknowledgement{stage}"):
            raise KafkaConnectionError("sabotage")

    async def faulty_advance(*arguments: Any) -> Engine | None:
        nonlocal swapped
        engine = await advance(*arguments)
        signal_at("kill_before_swap_commits")
        swapped = trigger.exists()
        return engine

    def faulty_store(*arguments: Any) -> None:
        store(*arguments)
        if swapped:
            signal_at("kill_after_swap_commits")

    def faulty_scoring(engine: Engine) -> None:
        classifier: Classifier = engine.model.classifier
        classes = len(engine.model.task.classes)
        # A model that fails while it is tried out is rightly refused, which changes later checks.
        has_checks = any(isinstance(each, _Due) for each in engine._due)
        if has_checks and current_thread().name.startswith("engine"):
            if strikes("model_raises"):
                raise RuntimeError("sabotage")
            if strikes("model_gives_nan"):
                vars(classifier)["predict"] = lambda graphs: np.full((len(graphs), classes), np.nan)
        score_due(engine)

    for owner, name, faulty in (
        (AIOKafkaProducer, "commit_transaction", faulty_transaction),
        (Engines, "advance", faulty_advance),
        (Partition, "store", faulty_store),
        (Engine, "_score_due", faulty_scoring),
    ):
        setattr(owner, name, faulty)
