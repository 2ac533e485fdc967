"""Quix Streams, exactly once, with RocksDB state, a changelog and a cache of cascades.

Quix flushes its sinks as the first step of a checkpoint. This sink then stores the cascades and
scores the checks together, so both are in the transaction that moves the input offsets.
"""

from typing import Any

from quixstreams import Application
from quixstreams.sinks import BaseSink

from benchmarks.peers import settings
from benchmarks.peers.job import score
from benchmarks.peers.quix_cache import CascadeCache
from rumorwatch.model.trained import Model


class ScoringSink(BaseSink):  # type: ignore[misc]
    def __init__(self, cache: CascadeCache, model: Model, producer: Any, topic: str) -> None:
        super().__init__()
        self._cache, self._model, self._producer, self._topic = cache, model, producer, topic

    def add(self, *_: object, **__: object) -> None:
        """No record gets this far, since the cache keeps what falls due."""

    def flush(self) -> None:
        for key, check in score(self._model, self._cache.checkpoint()):
            self._producer.produce(self._topic, check, key)


def main() -> None:
    cluster, model, folder = settings.start()
    app = Application(
        cluster.brokers,
        consumer_group=cluster.app,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        state_dir=folder,
        commit_interval=settings.CHECKPOINT_SECONDS,
        consumer_poll_timeout=0.1,
        producer_extra_config=settings.PRODUCER,
        broker_availability_timeout=0,  # Its watch costs something for each record.
        loglevel="WARNING",
    )
    cache = CascadeCache(model.window)
    stream = app.dataframe(app.topic(cluster.events, value_deserializer="bytes"))
    stream = stream.filter(
        lambda value, key, _time, _headers, state: cache.take(key, value, state),
        stateful=True,
        metadata=True,
    )
    # The producer of `app.get_producer` would be outside the checkpoint's transaction.
    stream.sink(ScoringSink(cache, model, stream.processing_context.producer, cluster.checks))
    app.run()


if __name__ == "__main__":
    main()
