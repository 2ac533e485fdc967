import logging
import secrets
from collections import Counter

import pytest
from kafka import KafkaAdminClient, KafkaConsumer
from kafka.admin import ConfigResource
from kafka.errors import PolicyViolationError

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.reading import read_messages
from rumorwatch.stream.kafka.topic_checks import check_topics
from rumorwatch.stream.kafka.topics import ensure_topics
from testbed.results import assert_same_results
from testbed.topics import change_settings, create_as_released, settings_of
from tests.support import Stream, spread

HOUR_MS = 3_600_000


@pytest.fixture
def cluster(broker):
    return Cluster(broker.address, f"test-{secrets.token_hex(4)}")


def test_new_topics_pass_their_own_checks(cluster, caplog):
    ensure_topics(cluster, 1)
    with caplog.at_level(logging.INFO, "rumorwatch"):
        check_topics(cluster)
    assert not caplog.records
    assert settings_of(cluster, cluster.changelog)["compression.type"] == "lz4"


def test_each_harmful_setting_is_refused_with_a_command_that_mends_it(cluster):
    harmful = {
        cluster.events: {"cleanup.policy": "compact"},
        cluster.checks: {"max.message.bytes": "100000"},
        cluster.dead_letters: {
            "retention.ms": "-1",
            "segment.ms": str(5 * HOUR_MS),
            "max.message.bytes": "1048588",
        },
        cluster.models: {"retention.ms": str(168 * HOUR_MS), "retention.bytes": "1000000"},
        cluster.changelog: {
            "cleanup.policy": "compact,delete",
            "delete.retention.ms": str(24 * HOUR_MS),
            "max.compaction.lag.ms": str(48 * HOUR_MS),
            "min.compaction.lag.ms": str(12 * HOUR_MS),
        },
    }
    ensure_topics(cluster, 1)
    for topic, settings in harmful.items():
        change_settings(cluster, topic, settings)
    with pytest.raises(RumorwatchError) as refusal:
        check_topics(cluster)

    commands = [line.split() for line in str(refusal.value).splitlines() if "configs.sh" in line]
    advised = {
        words[-3]: dict(pair.split("=") for pair in words[-1].split(",")) for words in commands
    }
    assert {topic: set(keys) for topic, keys in advised.items()} == {
        topic: set(keys) for topic, keys in harmful.items()
    }
    for topic, settings in advised.items():
        assert harmful[topic].items() <= settings_of(cluster, topic).items()
        change_settings(cluster, topic, settings)
    check_topics(cluster)


def test_a_worker_refuses_a_changelog_that_would_expire(deployment):
    cluster = deployment.cluster
    change_settings(cluster, cluster.changelog, {"cleanup.policy": "delete"})
    worker = deployment.start_worker()
    assert worker.process.wait(60) == 1
    assert "cleanup.policy=delete, so Kafka would delete live state" in worker.log
    assert f"--topic {cluster.changelog} --add-config cleanup.policy=compact\n" in worker.log


def test_the_last_releases_topics_start_and_get_the_deadline_for_deletes(
    deployment, cluster, engine
):
    create_as_released(cluster, partitions=3)
    deployment.cluster = cluster
    deployment.start_worker()
    deployment.send(spread(10))
    assert_same_results(deployment.drain(), Stream(engine).send(spread(10)))
    letters, changelog = (
        settings_of(cluster, t) for t in (cluster.dead_letters, cluster.changelog)
    )
    assert int(letters["retention.ms"]) + int(letters["segment.ms"]) == 23 * HOUR_MS
    assert int(changelog["max.compaction.lag.ms"]) == 12 * HOUR_MS


def test_brokers_that_are_slow_to_hear_of_a_topic_are_waited_for(cluster, monkeypatch):
    """Every other answer comes from a broker that has not heard of it."""
    asked = Counter()

    def every_other(owner, method, unheard):
        real = getattr(owner, method)

        def lagging(client, *arguments, **options):
            asked[method] += 1
            return real(client, *arguments, **options) if asked[method] % 2 == 0 else unheard

        monkeypatch.setattr(owner, method, lagging)

    every_other(KafkaAdminClient, "describe_topics", [{"error_code": 3, "partitions": []}])
    every_other(KafkaAdminClient, "describe_configs", {"topic": {}})
    every_other(KafkaConsumer, "topics", set())
    assert ensure_topics(cluster, 2).partitions == 2
    assert ensure_topics(cluster).partitions == 2
    assert not list(read_messages(cluster, [cluster.checks]))
    change = ConfigResource("TOPIC", cluster.changelog, {"cleanup.policy": "delete"})
    with KafkaAdminClient(**cluster.client_options) as admin:
        admin.alter_configs([change], raise_on_unknown=False)
    with pytest.raises(RumorwatchError, match="live state"):
        check_topics(cluster)


def refuse_unless(monkeypatch, allowed):
    create = KafkaAdminClient.create_topics

    def create_if_allowed(admin, topics):
        for shape in topics.values():
            for key, value in shape["configs"].items():
                if not allowed(key, value):
                    raise PolicyViolationError(f"(error_message=\"'{key}' is not allowed\")")
        return create(admin, topics)

    monkeypatch.setattr(KafkaAdminClient, "create_topics", create_if_allowed)


def test_topics_are_created_within_confluent_clouds_limits(cluster, monkeypatch):
    free = {"cleanup.policy", "message.timestamp.type", "retention.ms", "retention.bytes"}
    limits = {
        "delete.retention.ms": range(60_566_400_001),
        "max.compaction.lag.ms": range(6 * HOUR_MS, 2**63),
        "min.compaction.lag.ms": range(2**63),
        "max.message.bytes": range(8 * 1024**2 + 1),
        "segment.bytes": range(50 * 1024**2, 1024**3 + 1),
        "segment.ms": range(4 * HOUR_MS, 2**63),
    }
    refuse_unless(
        monkeypatch, lambda key, v: int(v) in limits[key] if key in limits else key in free
    )
    ensure_topics(cluster, 1)
    check_topics(cluster)
    assert settings_of(cluster, cluster.changelog)["compression.type"] == "producer"


def test_a_cluster_that_refuses_a_needed_setting_is_quoted(cluster, monkeypatch):
    refuse_unless(monkeypatch, lambda key, _: key != "delete.retention.ms")
    with pytest.raises(RumorwatchError, match=r"threads: 'delete.retention.ms' is not allowed;"):
        ensure_topics(cluster, 1)
