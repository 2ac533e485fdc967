"""The short form of `benchmarks.chaos.leaders`."""

import pytest

from benchmarks.chaos.leaders import (
    SETTINGS,
    addresses,
    change_leader,
    replicated_trial,
    start_afresh,
)
from deploy.kafka.broker import running_brokers
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.topic_checks import check_topics
from rumorwatch.stream.kafka.topics import delete_topics, ensure_topics
from testbed.topics import change_settings, create_as_released, settings_of
from testbed.waiting import wait_for


@pytest.fixture(scope="module")
def brokers(secure):
    """With a default that some managed clusters have. `secure` skips where Java is missing."""
    with running_brokers(3, SETTINGS | {"unclean.leader.election.enable": "true"}) as running:
        yield running


def test_a_first_start(brokers):
    start_afresh(brokers)


def test_the_last_releases_topics_come_to_need_two_copies(brokers):
    cluster = Cluster(addresses(brokers), "released")
    safe = {"min.insync.replicas": "2", "unclean.leader.election.enable": "false"}
    create_as_released(cluster, partitions=1, replicas=3)
    ensure_topics(cluster)
    check_topics(cluster)
    for topic in cluster.topics:
        wait_for(lambda t=topic: safe.items() <= settings_of(cluster, t).items(), topic)

    change_settings(cluster, cluster.events, {"min.insync.replicas": "1"})

    def refusal():
        try:
            check_topics(cluster)
        except RumorwatchError as error:
            return str(error)

    assert wait_for(refusal, "every broker to know").endswith("min.insync.replicas=2")
    delete_topics(cluster)


def test_the_death_of_a_leader_changes_no_result(brokers, model_file, tmp_path):
    with replicated_trial(brokers, tmp_path, model_file, seed=0, workers=1) as trial:
        change_leader(trial, brokers, kill=True)
        assert trial.verify()
