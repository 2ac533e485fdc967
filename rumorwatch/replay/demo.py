"""What the demo plays, and how it plays that through Kafka."""

import logging
import secrets
import subprocess
import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Output
from rumorwatch.core.source import Source
from rumorwatch.errors import EncoderUnavailableError, RumorwatchError
from rumorwatch.model.classifier import Advance, Fitting
from rumorwatch.model.file import LITE_MODEL, SHIPPED_MODEL, load_model, save_model
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.replay.simulator import simulate
from rumorwatch.replay.timeline import Staging, paced_source
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.producer import send
from rumorwatch.stream.kafka.reading import read_outputs, watching_backlog
from rumorwatch.stream.kafka.topics import delete_topics, ensure_topics
from rumorwatch.stream.policy import Policy

logger = logging.getLogger(__name__)

_SIMULATED_WINDOW = 60

Cast = tuple[Path, list[Recording]]  # A model file, and cascades that it has not seen.


@contextmanager
def real_cascades(dataset: Iterable[Recording]) -> Iterator[Cast]:
    """A shipped model, and the cascades that it never trained on."""
    try:
        model = load_model(path := SHIPPED_MODEL)
    except EncoderUnavailableError:
        logger.warning("The text encoder cannot be downloaded, so the demo uses the lite model.")
        model = load_model(path := LITE_MODEL)
    yield path, [each for each in dataset if not model.trained_on(each.cascade_id)]


@contextmanager
def simulated_cascades(advance: Advance) -> Iterator[Cast]:
    """The shipped model knows no simulated account, so a small one is trained on the spot."""
    recipe = Recipe("plrd", TASKS["rumor"], _SIMULATED_WINDOW)
    points = Policy().points(recipe.window)
    model = train(
        list(simulate(180, seed=1)), recipe, Fitting(advance=advance), "simulated", points
    )
    with TemporaryDirectory(prefix="rumorwatch-") as folder:
        save_model(model, path := Path(folder, "simulated.safetensors"))
        yield path, list(simulate(90))


def for_the_console(recordings: list[Recording], speed: float) -> Source:
    """The dataset's labels draw the curve, and the page holds each back until it is judged."""
    return paced_source("the demo", recordings, Staging(spread=2 * 3600, max_gap=600), speed)


def new_app_name() -> str:
    return f"rumorwatch-demo-{secrets.token_hex(4)}"


def run_on_kafka(
    model: Path, source: Source, device: str, cluster: Cluster
) -> Generator[Output, None, None]:
    """Through topics and a worker of the demo's own, which are gone when it ends."""
    topics = ensure_topics(cluster)
    with ExitStack() as stack:
        stack.callback(delete_topics, cluster)
        state = stack.enter_context(TemporaryDirectory(prefix="rumorwatch-"))
        command = [sys.executable, "-m", "rumorwatch", "worker", f"--broker={cluster.brokers}"]
        command += [f"--app={cluster.app}", f"--model={model}", f"--device={device}"]
        worker = stack.enter_context(
            subprocess.Popen([*command, f"--state={state}", "--port=0", "--rumor-rich"])
        )
        stack.callback(worker.terminate)
        sender = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback((ended := Event()).set)
        batches = takewhile(lambda _: not ended.is_set(), (some for some, _ in source.batches()))
        sending = sender.submit(send, cluster, topics, batches, lambda _: None)
        backlog = stack.enter_context(watching_backlog(cluster))

        def finished() -> bool:
            if worker.poll() is not None:
                raise RumorwatchError("the demo's worker stopped early")
            if not sending.done():
                return False
            sending.result()
            return not backlog()

        yield from read_outputs(cluster, finished)
