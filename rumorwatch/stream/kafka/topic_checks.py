"""Holds topics that already exist against the settings that the guarantees need."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from kafka.admin import ConfigResource

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka import topics
from rumorwatch.stream.kafka.cluster import Cluster

logger = logging.getLogger(__name__)

_DESCRIBE_SECONDS = 3
_DEFAULT_MESSAGE_BYTES = 1_048_588
_DAY_MS = 86_400_000

Settings = Mapping[str, Mapping[str, Any]]  # One topic's, as DescribeConfigs gives them.


class Need(NamedTuple):
    key: str
    value: object  # What it should be set to.
    accepts: Callable[[str], bool]
    otherwise: str
    released: object = None  # What release 0.1 set. None where it left the broker's default.


def check_topics(cluster: Cluster) -> None:
    """Raise, with the commands that mend them, if any topic's settings fall short.

    A setting that is just as release 0.1 left it was nobody's choice. That one is mended here, and
    if this user may not, the worker starts with a warning.
    """
    faults = []
    with topics.open_admin(cluster) as admin:
        possible = topics.replicas_possible(admin)
        for name, settings in _read_settings(admin, cluster.topics).items():
            partitions = topics.wait_for_topic(admin, name)["partitions"]
            replicas = min(len(partition["replica_nodes"]) for partition in partitions)
            if replicas < possible:
                logger.warning(
                    "%s has %d replica(s), though the cluster could hold %d; raise that with "
                    "kafka-reassign-partitions.sh",
                    *(name, replicas, possible),
                )
            unmet = [
                need
                for need in _needs(cluster, name, replicas)
                if need.key in settings and not need.accepts(settings[need.key]["value"])
            ]
            if not all(_is_as_released(need, settings) for need in unmet):
                faults.append(_advice(cluster, name, unmet, settings))
            elif unmet:
                _mend(admin, cluster, name, unmet, settings)
    if faults:
        raise RumorwatchError("\n".join(faults))


def _needs(cluster: Cluster, name: str, replicas: int) -> Iterator[Need]:
    lost = "a broker's failure could lose what was acknowledged"
    kept = "deleted text could stay for over a day"
    if replicas >= topics.REPLICAS:
        yield Need("min.insync.replicas", 2, _within(2, replicas), lost)
    if replicas > 1:
        yield Need("unclean.leader.election.enable", "false", "false".__eq__, lost)

    if name in cluster.compacted:
        tombstones, lag = topics.TOMBSTONE_SECONDS * 1000, topics.COMPACTION_LAG_SECONDS * 1000
        expired = "Kafka would delete live state"
        yield Need("cleanup.policy", "compact", "compact".__eq__, expired, "compact")
        missed = "a worker that was away could miss deletions"
        yield Need("delete.retention.ms", tombstones, _within(tombstones), missed, tombstones)
        yield Need("max.compaction.lag.ms", lag, _within(1, lag), kept, _DAY_MS)
        yield Need("min.compaction.lag.ms", 0, _within(0, lag / 2), kept)
    else:
        yield Need("cleanup.policy", "delete", "delete".__eq__, "compaction would drop records")

    stuck = "a large batch could never be written"
    if name == cluster.dead_letters:
        size, retention = 3 * topics.MAX_DEAD_LETTER_BYTES, topics.DEAD_LETTER_SECONDS * 1000
        segment = topics.DEAD_LETTER_SEGMENT_SECONDS * 1000
        yield Need("max.message.bytes", size, _within(size), stuck, 24 * 1024**2)
        yield Need("retention.ms", retention, _within(0, retention), kept, 97 * _DAY_MS)
        yield Need("segment.ms", segment, _within(1, segment), kept)
    else:
        yield Need("max.message.bytes", _DEFAULT_MESSAGE_BYTES, _within(1_000_000), stuck)

    if name == cluster.models:
        size, dropped = 8 * topics.MAX_MODEL_BYTES, "Kafka could delete the model in use"
        roomy = _within(topics.MAX_MODEL_BYTES)
        yield Need("retention.ms", -1, "-1".__eq__, dropped, -1)
        yield Need("retention.bytes", size, lambda now: now == "-1" or roomy(now), dropped, size)


def _within(least: float, most: float = inf) -> Callable[[str], bool]:
    return lambda value: least <= int(value) <= most


def _read_settings(admin: Any, names: Sequence[str]) -> dict[str, Settings]:
    """The client gives none alike for a topic that is new to the broker and for a missing ACL."""
    found: dict[str, Settings] = {}
    deadline = time.monotonic() + _DESCRIBE_SECONDS
    while True:
        wanted = [ConfigResource("TOPIC", name) for name in names if not found.get(name)]
        found |= admin.describe_configs(wanted, config_filter="all")["topic"]
        if not (unread := [name for name in names if not found.get(name)]):
            return found
        if time.monotonic() > deadline:
            logger.warning(
                "cannot check the settings of %s; give this Kafka user DescribeConfigs on them",
                ", ".join(unread),
            )
            return found
        time.sleep(0.2)


def _is_as_released(need: Need, settings: Settings) -> bool:
    setting = settings[need.key]
    if setting["config_source"] != "DYNAMIC_TOPIC_CONFIG":
        return need.released is None
    return bool(setting["value"] == str(need.released))


def _mend(
    admin: Any, cluster: Cluster, name: str, unmet: Sequence[Need], settings: Settings
) -> None:
    changes = ConfigResource("TOPIC", name, {need.key: str(need.value) for need in unmet})
    outcome = admin.alter_configs([changes], raise_on_unknown=False)["topic"][name]
    if outcome == "OK":
        logger.info("set %s on %s", _assignments(unmet), name)
    else:
        advice = _advice(cluster, name, unmet, settings)
        logger.warning("cannot change a topic's settings (%s). %s", outcome, advice)


def _advice(cluster: Cluster, name: str, unmet: Sequence[Need], settings: Settings) -> str:
    faults = (f"{need.key}={settings[need.key]['value']}, so {need.otherwise}" for need in unmet)
    return (
        f"{name} has {'; and '.join(faults)}. Mend it with:\n  kafka-configs.sh --bootstrap-server "
        f"{','.join(cluster.client_options['bootstrap_servers'])} --alter --topic {name} "
        f"--add-config {_assignments(unmet)}"
    )


def _assignments(needs: Sequence[Need]) -> str:
    return ",".join(f"{need.key}={need.value}" for need in needs)
