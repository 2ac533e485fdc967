import copy
from random import Random

import numpy as np
import pytest

from rumorwatch.core.cascade import Cascade, stable_hash
from rumorwatch.evaluation.run import stream
from rumorwatch.model import evidence
from rumorwatch.model.architectures.fusion.memory.accounts import Accounts, TrackRecords
from rumorwatch.model.architectures.fusion.memory.ridge import ridge
from rumorwatch.model.classifier import Fitting
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.replay.simulator import simulate
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from tests.model.stories import bare, retold, score
from tests.support import alerts_in, repost, spread


@pytest.fixture(scope="module")
def training():
    return [retold(recording) for recording in simulate(180, seed=1)]


@pytest.fixture(scope="module")
def fusion(training):
    return train(
        training, Recipe("fusion", TASKS["rumor"], 20, {"epochs": 1, "encoder": ""}), Fitting()
    )


def test_a_known_story_is_recognised_in_chinese_and_cited(fusion, training):
    news, rumor = (bare("new", recording.story) for recording in training[:2])
    assert score(fusion, news) < 0.2 < 0.8 < score(fusion, rumor)
    resembles = fusion.classifier.resemblance(rumor.cascade(10).graph())
    assert resembles.label == "false"
    assert resembles.cascade_id in [
        each.cascade_id for each in training if each.story == training[1].story
    ]
    assert fusion.classifier.resemblance(bare("new", "unheard of").cascade(10).graph()) is None


def test_memory_does_not_harm_new_stories(fusion):
    new = [retold(recording, f"new {n}") for n, recording in enumerate(simulate(120, seed=5))]
    right = [(score(fusion, each) > 0.5) == (each.label != "non-rumor") for each in new]
    assert np.mean(right) > 0.8


def test_hiding_the_top_evidence_lowers_the_score_more_than_hiding_a_random_piece(fusion):
    recordings = {each.cascade_id: retold(each, "new") for each in simulate(60, seed=6)}
    alerts = alerts_in(stream(Engine(fusion, Policy(threshold=0.6)), list(recordings.values())))
    rng, falls = Random(0), []
    for alert in (
        alert for alert in alerts if alert.evidence.participants and alert.evidence.signals
    ):
        graph = recordings[alert.cascade_id].cascade(alert.retweets).graph()
        users = (
            stable_hash(next(iter(alert.evidence.participants))),
            rng.choice(graph.users.tolist()),
        )
        signals = next(iter(alert.evidence.signals)), rng.choice(list(evidence.SIGNALS))
        hidden = [evidence.without_participant(graph, user) for user in users]
        hidden += [evidence.SIGNALS[name](graph) for name in signals]
        falls.append(alert.score - fusion.classifier.predict(hidden)[:, 1])
    top_user, any_user, top_signal, any_signal = np.mean(falls, axis=0)
    assert len(falls) > 15
    assert top_user > 2 * max(any_user, 0)
    assert top_signal > 2 * max(any_signal, 0)


def test_a_check_reads_only_the_new_retweets_and_scores_as_a_full_pass_does(fusion, monkeypatch):
    network, read = copy.deepcopy(fusion.classifier), []
    sums = network.joining.sums
    monkeypatch.setattr(network.joining, "sums", lambda *a: read.append(len(a[0])) or sums(*a))
    cascade = Cascade()

    def check(*events):
        for event in events:
            cascade.add(event)
        graph = cascade.graph()
        afresh = copy.deepcopy(fusion.classifier).predict([graph])
        np.testing.assert_allclose(network.predict([graph]), afresh, atol=1e-6)
        return read[-1]

    assert check(*spread(40)) == 40
    assert check(repost(41, text="Is it true?", parent_id="e45"), repost(42, parent_id="e7")) == 2
    assert check(repost(44)) == 1
    assert check(repost(43)) == 44, "it falls before the last"
    assert check(repost(45)) == 45, "it is an earlier one's parent"
    cascade.erase("e41")
    assert check(repost(46)) == 46, "a text has gone"
    assert check(repost(47)) == 1


def test_checks_of_one_cascade_in_one_batch_build_on_each_other(fusion):
    cascade = max(simulate(20, seed=8), key=lambda each: len(each.events)).cascade(90)
    graphs = [cascade.graph(retweets) for retweets in (60, 35, 90, 35)]
    alone = [copy.deepcopy(fusion.classifier).predict([graph])[0] for graph in graphs]
    assert graphs[2].size == 91
    np.testing.assert_allclose(copy.deepcopy(fusion.classifier).predict(graphs), alone, atol=1e-6)


def test_an_account_is_linked_to_the_cascades_next_to_its_own():
    members = [np.array([1, 2]), np.array([2, 3]), np.array([4]), np.array([4, 1])]
    classes = np.array([[1, 0], [0, 1], [1, 0], [0, 0]], np.float32)  # The last is not known.
    links = TrackRecords(Accounts(members), classes).describe(np.array([1, 3, 4], np.int32))[:, 4:]
    assert (links > 1e-4).tolist() == [[False, True], [True, False], [False, False]]


def test_accounts_are_counted_by_class():
    rng = np.random.default_rng(0)
    users = np.append(rng.integers(1, 9000, 300), rng.integers(1, 2**31 - 1, 300)).astype(np.int32)
    members = [np.unique(np.append(rng.choice(users[::2], 60), np.int32(0))) for _ in range(20)]
    asked = np.append(users, [0, 2**31 - 1]).astype(np.int32)
    counts = [
        [sum(user in each for each in members[c::2]) * (user != 0) for c in (0, 1)]
        for user in asked
    ]
    described = TrackRecords(Accounts(members), np.eye(2)[np.arange(20) % 2]).describe(asked)
    np.testing.assert_allclose(np.expm1(described[:, :2]), counts, atol=1e-4)


def test_ridge_solves_each_column_on_its_own_rows():
    rng = np.random.default_rng(0)
    x, wanted, used = rng.normal(size=(30, 4)), rng.normal(size=(30, 3)), rng.random((30, 3)) < 0.7
    penalties = rng.uniform(0.5, 2, 30)
    dual = ridge(lambda v: x @ (x.T @ v), penalties[:, None], wanted, used)
    for column, rows in enumerate(used.T):
        exact = np.linalg.solve(
            x[rows] @ x[rows].T + np.diag(penalties[rows]), wanted[rows, column]
        )
        np.testing.assert_allclose(dual[rows, column], exact, atol=0.02)
        assert not dual[~rows, column].any()
