import numpy as np
import pytest
import torch
from msgspec.structs import replace

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.recording import Recording
from rumorwatch.errors import RumorwatchError
from rumorwatch.model.calibration import Calibration
from rumorwatch.model.classifier import Fitting, choose_device
from rumorwatch.model.examples import make_examples
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.training import train as training
from rumorwatch.model.training.dealing import even_story_folds
from rumorwatch.model.training.splits import find_stories, random_folds, random_holdout, story_folds
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.replay.simulator import simulate
from tests.support import post


def test_one_model_has_learned_for_short_and_long_prefixes(model):
    examples = make_examples(simulate(200, seed=3), model.task, model.window)
    targets = [example.target for example in examples]
    for retweets in (5, 50):
        predicted = model.classifier.predict([example.graph(retweets) for example in examples])
        assert (predicted.argmax(axis=1) == targets).mean() > 0.7


def test_the_user_graph_holds_training_participants_and_no_others(plrd):
    users = {stable_hash(e.user_id) for each in simulate(120, seed=1) for e in each.events}
    assert set(plrd.classifier.homophily.users.tolist()) == users


def test_the_same_seed_gives_the_same_model(recordings):
    recipe = Recipe("plrd", TASKS["rumor"], window=3)
    examples = make_examples(recordings, recipe.task, recipe.window)
    first, second = (training.fit(examples, recipe, Fitting(seed=4)) for _ in range(2))
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_calibration_scores_come_from_models_that_never_saw_the_story(recordings, monkeypatch):
    story_of = {recording.source.user_id: recording.story for recording in recordings}
    story_of = {stable_hash(author): story for author, story in story_of.items()}
    assert len(story_of) == len(recordings)

    class KnowsStories:
        def __init__(self, examples, *_):
            self.known = {story_of[example.graph().users[0]] for example in examples}

        def predict(self, graphs):
            return np.array(
                [[0, 1] if story_of[g.users[0]] in self.known else [1, 0] for g in graphs]
            )

    monkeypatch.setattr(training, "fit", KnowsStories)
    scores = train(recordings, Recipe("plrd", TASKS["rumor"], 5), Fitting()).calibration.scores
    np.testing.assert_array_equal(scores, np.zeros((12, 6)))


def test_one_class_is_not_enough(recordings):
    with pytest.raises(RumorwatchError, match="only non-rumor"):
        train(recordings[::2], Recipe("plrd", TASKS["rumor"]), Fitting())


def calibration_of(scores, sources=0):
    count, points = scores.shape
    return Calibration(np.arange(points), scores, np.arange(count), np.zeros(count, int) + sources)


def test_a_large_source_cannot_outvote_a_small_one():
    scores = np.array([[0.25]] * 2000 + [[0.75]] * 19, np.float32)
    assert calibration_of(scores).threshold([0], 0.05) == 0.25
    assert calibration_of(scores, np.arange(2019) >= 2000).threshold([0], 0.05) == 0.75


def test_a_sample_of_the_feed_sets_the_threshold_once_it_is_large_enough():
    trained = calibration_of(np.full((2000, 1), 0.5, np.float32))
    for count, score, expected in [(18, 0.75, 0.5), (19, 0.75, 0.75), (19, 0.25, 0.25)]:
        taught = trained.taught(-np.arange(count), np.full((count, 1), score, np.float32), 1, 0)
        assert taught.threshold([0], 0.05) == expected
    shifted = trained.taught(np.zeros(0, int), np.zeros((0, 1), np.float32), 1, np.log(3))
    assert shifted.threshold([0], 0.05) == 0.75


def two_corpora(small_stories):
    """A few huge stories, and many small ones whose posts all say where they are from."""
    recordings = []
    for number, each in enumerate(simulate(450, seed=4)):
        each, is_small = each.until(10), number >= 330
        if is_small:
            events = [replace(e, profile=None, user_id=f"far {e.user_id}") for e in each.events]
            events[0].text += " as seen from a far away corpus"
            each = replace(each, events=events, story=small_stories(number, each.label))
        else:
            is_rumor = each.label != "non-rumor"
            each = replace(each, story=f"event {number // 2 % 7 % (4 if is_rumor else 2)}")
        recordings.append(each)
    return recordings


def test_small_stories_are_dealt_evenly_beside_huge_ones():
    recordings = two_corpora(lambda number, label: f"{label} {number // 4}")
    examples = make_examples(recordings, TASKS["rumor"], 10)
    for example, recording in zip(examples, recordings, strict=True):
        example.story = recording.story
    small_harmless = [n for n in range(330, 450) if not examples[n].target]
    for fold in even_story_folds(examples, 3, seed=0):
        assert 18 <= len(np.intersect1d(fold, small_harmless)) <= 22


def test_a_source_with_one_harmless_story_does_not_saturate_the_threshold(monkeypatch):
    recordings = two_corpora(lambda number, label: label if label == "non-rumor" else str(number))
    stories = np.unique([each.story for each in recordings], return_inverse=True)[1]
    monkeypatch.setattr(training, "find_stories", lambda _: stories)
    source_of = {
        each.cascade_id: "far" if n >= 330 else "near" for n, each in enumerate(recordings)
    }
    recipe = Recipe("fusion", TASKS["rumor"], 10, {"encoder": "", "epochs": 1})
    rates = train(recordings, recipe, Fitting(), source_of=source_of).out_of_story
    assert (rates["far"].harmless, rates["near"].harmless) == (0, 165)
    assert rates["near"].false_alarms <= 0.05 * 165
    assert rates["near"].caught > 0.8 * rates["near"].rumors


def test_the_budget_covers_all_of_a_cascades_checks_together():
    rng = np.random.default_rng(0)
    calibration = calibration_of(rng.random((4000, 20), dtype=np.float32))
    fresh = rng.random((20_000, 20))
    for points in ([3], range(20)):
        alerted = fresh[:, points].max(axis=1) > calibration.threshold(points, 0.05)
        assert alerted.mean() == pytest.approx(0.05, abs=0.01)


def test_too_little_calibration_data_says_how_much_is_needed():
    scores = np.linspace(0, 0.9, 19, dtype=np.float32)[:, None]
    assert calibration_of(scores).threshold([0], 0.05) == 0.9
    with pytest.raises(RumorwatchError, match="needs 19 harmless cascades"):
        calibration_of(scores[1:]).threshold([0], 0.05)


def test_random_splits_keep_the_mix_of_classes():
    targets = np.array([0] * 20 + [1] * 80)
    folds = random_folds(targets, 5, seed=0)
    assert sorted(np.concatenate(folds)) == list(range(100))
    for part in (*folds, random_holdout(targets, 0.2, seed=0)):
        assert np.bincount(targets[part]).tolist() == [4, 16]


def test_story_folds_share_no_story():
    stories = np.arange(60) // 4
    folds = story_folds([0, 1] * 30, stories, 5, seed=0)
    assert sorted(np.concatenate(folds)) == list(range(60))
    assert sum(len(set(stories[fold])) for fold in folds) == 15


def test_unnamed_stories_are_found_by_author_and_by_similar_text():
    sources = [
        ("ann", "The north bridge was closed by police after an explosion"),
        ("bob", "BREAKING: the north bridge was closed by police after an explosion!!"),
        ("bob", "My cat likes boxes"),
        ("cat", "Quarterly results are out today"),
        ("dan", None),
    ]
    recordings = [Recording("c", [post(user_id=user, text=text)]) for user, text in sources]
    assert find_stories(recordings).tolist() == [0, 0, 0, 1, 2]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a CUDA device")
def test_auto_falls_back_to_the_cpu_and_cuda_does_not():
    assert choose_device("auto").type == "cpu"
    with pytest.raises(RumorwatchError, match="no CUDA device"):
        choose_device("cuda")
