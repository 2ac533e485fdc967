"""Creates a deployment's topics, and connects kafka-python's clients."""

import logging
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from typing import Any

from confluent_kafka import murmur2
from kafka import KafkaAdminClient
from kafka.errors import (
    AuthorizationError,
    InvalidConfigurationError,
    InvalidRequestError,
    KafkaError,
    KafkaTimeoutError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
)

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.tracked import IDLE_SECONDS, RETIRED_SECONDS

DEFAULT_PARTITIONS = 8
REPLICAS = 3
TOMBSTONE_SECONDS = 7 * 86_400
MAX_DEAD_LETTER_BYTES = 2 * 1024**2  # Key, value and reason must fit managed Kafka's 8 MiB.
MAX_MODEL_BYTES = 256 * 1024**2
CONNECT_SECONDS = 8
TRANSACTION_SECONDS = 30
SPREAD_SECONDS = 30  # For every broker to hear of a new topic.

# Deleted text must leave the brokers' disks within a day. The changelog's open segment is closed by
# the first write after this lag, and can be compacted at once.
COMPACTION_LAG_SECONDS = 12 * 3600
# Kafka closes a segment only at a write, and never compacts the open one. So an idle partition is
# written to this often, or what a delete has erased would stay on the broker's disk.
IDLE_WRITE_SECONDS = 1800
# Kafka drops a segment of dead letters when its newest has expired, so these two add up.
DEAD_LETTER_SECONDS = 19 * 3600
DEAD_LETTER_SEGMENT_SECONDS = 4 * 3600

ACL_ADVICE = "docs/kafka.md lists the ACLs that each command needs"

_attempts = logging.getLogger("kafka.net.manager")
_attempts.setLevel(logging.WARNING)
_attempts.addHandler(logging.NullHandler())
_attempts.propagate = False


class KafkaTroubleError(RumorwatchError):
    """Kafka was away, or refused a request."""


@dataclass(frozen=True)
class Topics:
    partitions: int
    events_id: str  # Kafka's ids tell a topic from an earlier one of the same name.
    ids: Mapping[str, str]  # Of each topic that this user may see.


def partition_of(cascade_id: str, partitions: int) -> int:
    """Where Kafka's standard partitioner puts a message with this key."""
    return murmur2(cascade_id.encode(), partitions)


@contextmanager
def explaining_errors(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise KafkaTroubleError(
            f"cannot use Kafka at {cluster.brokers}: {explain(error)}"
        ) from None


def lacks_acl(error: Exception) -> bool:
    """The two client libraries share these errors' names, but no class."""
    return "AuthorizationFailed" in str(error)


def explain(error: Exception) -> str:
    return f"{error}; {ACL_ADVICE}" if lacks_acl(error) else str(error)


def connect(client: Any, cluster: Cluster, **options: Any) -> Any:
    """One of kafka-python's clients, which gives up soon on a broker that does not answer."""
    options = {**cluster.client_options, **options, "bootstrap_timeout_ms": CONNECT_SECONDS * 1000}
    if tokens := options.get("sasl_oauth_token_provider"):
        options["sasl_oauth_token_provider"] = tokens.blocking
        tokens.blocking.token()  # Inside the client, a failure would show only as a timeout.
    _attempts.addHandler(failures := BufferingHandler(capacity=1000))
    try:
        return client(**options)
    except KafkaTimeoutError as error:
        raise KafkaError(_cause(failures.buffer, cluster) or error) from None
    finally:
        _attempts.removeHandler(failures)


@contextmanager
def open_admin(cluster: Cluster) -> Iterator[Any]:
    with explaining_errors(cluster), closing(connect(KafkaAdminClient, cluster)) as admin:
        yield admin


def _cause(attempts: list[logging.LogRecord], cluster: Cluster) -> str | None:
    """A wrong password or certificate is raised as a timeout, and only the log has the cause."""
    if cluster.security.get("security_protocol", "PLAINTEXT") == "PLAINTEXT":
        return None
    # A broker that refuses a password may hang up before its reason is read.
    log = "\n".join(attempt.getMessage() for attempt in attempts)
    said = re.search(r"(Authentication|Handshake) failed[^(\n]*", log)
    return f"{said[0].strip() if said else 'no connection'}; check RUMORWATCH_KAFKA_*"


def ensure_topics(
    cluster: Cluster, partitions: int | None = None, needed: Sequence[str] = ()
) -> Topics:
    """Create whichever topics are missing. Those about cascades are partitioned alike.

    A topic that this user may not see or create is left to the workers, unless it is the events
    topic or among the `needed`.
    """
    described: dict[str, Any] = {}
    with open_admin(cluster) as admin:
        replicas, count = replicas_possible(admin), partitions or DEFAULT_PARTITIONS
        for name, settings in creation_settings(cluster, replicas).items():
            try:
                if not (topic := describe(admin, name)):
                    _create(
                        admin,
                        name,
                        1 if name in cluster.unpartitioned else count,
                        replicas,
                        settings,
                    )
                described[name] = topic or wait_for_topic(admin, name)
            except AuthorizationError:
                if name == cluster.events or name in needed:
                    raise RumorwatchError(
                        f"this Kafka user may not see {name}, or it is missing and the user may "
                        f"not create it; {ACL_ADVICE}"
                    ) from None
            count = len(described[cluster.events]["partitions"])

    if partitions not in (None, count):
        raise RumorwatchError(f"{cluster.events} exists with {count} partitions, not {partitions}")
    for name, topic in described.items():
        if name not in cluster.unpartitioned and len(topic["partitions"]) != count:
            raise RumorwatchError(
                f"{cluster.events} has {count} partitions and {name} has "
                f"{len(topic['partitions'])}, so cascades would be parted from their state; "
                "start a new deployment with --app"
            )
    ids = {name: str(topic["topic_id"]) for name, topic in described.items()}
    return Topics(count, ids[cluster.events], ids)


def delete_topics(cluster: Cluster) -> None:
    with open_admin(cluster) as admin:
        admin.delete_topics(cluster.topics)


def replicas_possible(admin: Any) -> int:
    return min(len(admin.describe_cluster()["brokers"]), REPLICAS)


def describe(admin: Any, name: str) -> dict[str, Any] | None:
    """None if the broker that answers has not heard of the topic."""
    (topic,) = admin.describe_topics([name])
    if topic["error_code"] == TopicAuthorizationFailedError.errno:
        raise TopicAuthorizationFailedError(name)
    return dict(topic) if topic["partitions"] else None


def wait_for_topic(admin: Any, name: str) -> dict[str, Any]:
    """Any broker may answer, and one that has just described a new topic does not speak for the
    rest. So the answer that ends the wait is the one to use."""
    deadline = time.monotonic() + SPREAD_SECONDS
    while not (topic := describe(admin, name)):
        if time.monotonic() > deadline:
            raise KafkaError(f"{name} was created, but not all brokers know of it; try again")
        time.sleep(0.1)
    return topic


def _create(
    admin: Any, name: str, partitions: int, replicas: int, settings: dict[str, str]
) -> None:
    shape = {"num_partitions": partitions, "replication_factor": replicas}
    # Confluent Cloud refuses compression on the broker, which only saves space.
    essential = {key: value for key, value in settings.items() if key != "compression.type"}
    for configs in (settings, essential):
        try:
            with suppress(TopicAlreadyExistsError):  # Another worker is starting too.
                admin.create_topics({name: {**shape, "configs": configs}})
            return
        except (PolicyViolationError, InvalidConfigurationError, InvalidRequestError) as error:
            said = re.search(r"error_message=(['\"])(.+?)\1", str(error))
            reason = said[2] if said else str(error)
    raise RumorwatchError(
        f"Kafka refuses to create {name}: {reason}; docs/kafka.md gives the settings that it needs"
    )


def creation_settings(cluster: Cluster, replicas: int) -> dict[str, dict[str, str]]:
    """By topic. Its other settings are the broker's."""
    # As long as a cascade's own state, so that a late verdict still finds its checks.
    results = {"retention.ms": (IDLE_SECONDS + RETIRED_SECONDS) * 1000}
    compacted = {
        "cleanup.policy": "compact",
        "compression.type": "lz4",
        "delete.retention.ms": TOMBSTONE_SECONDS * 1000,
        # Only closed segments are compacted, and a restore reads the open one whole.
        "segment.bytes": 64 * 1024**2,
        "segment.ms": COMPACTION_LAG_SECONDS * 1000,
        "max.compaction.lag.ms": COMPACTION_LAG_SECONDS * 1000,
    }
    own: dict[str, dict[str, Any]] = {
        # Expiry runs on these timestamps, so they are the broker's and not the producers'.
        cluster.events: {"message.timestamp.type": "LogAppendTime"},
        cluster.checks: results,
        cluster.alerts: results,
        cluster.verdicts: results,
        cluster.pages: results,
        cluster.dead_letters: {
            "retention.ms": DEAD_LETTER_SECONDS * 1000,
            "segment.ms": DEAD_LETTER_SEGMENT_SECONDS * 1000,
            "max.message.bytes": 3 * MAX_DEAD_LETTER_BYTES,
        },
        # A restarted worker needs the model in use, however long ago it was rolled out.
        cluster.models: {
            "message.timestamp.type": "LogAppendTime",
            "retention.ms": -1,
            "retention.bytes": 8 * MAX_MODEL_BYTES,
            "segment.bytes": MAX_MODEL_BYTES,
        },
        **dict.fromkeys(cluster.compacted, compacted),
        # The stories stage must see every brief, and its clock is these timestamps.
        cluster.briefs: compacted
        | {
            "message.timestamp.type": "LogAppendTime",
            "min.compaction.lag.ms": COMPACTION_LAG_SECONDS * 1000 // 2,
        },
    }
    common: dict[str, Any] = {"cleanup.policy": "delete"}
    if replicas == REPLICAS:
        common["min.insync.replicas"] = 2
    return {
        name: {key: str(value) for key, value in (common | own[name]).items()}
        for name in cluster.topics
    }
