"""Folds new verdicts into a model, with no retraining."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy.special import expit, logit

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import split_run
from rumorwatch.errors import RumorwatchError
from rumorwatch.model.calibration import Calibration, trajectories
from rumorwatch.model.classifier import Classifier
from rumorwatch.model.examples import make_examples
from rumorwatch.model.features import EARLY_RETWEETS
from rumorwatch.model.teaching.judged import Judged, scored_counts, starts_of
from rumorwatch.model.teaching.taught import Lessons, Taught
from rumorwatch.model.trained import Model, cascade_hash

MOST_VERDICTS = 5000  # The latest. The time to learn grows with the cube of their number.


def learn(model: Model, recordings: Sequence[Recording], withdrawn: Iterable[str] = ()) -> Model:
    """Every verdict teaches, and the sampled harmless ones also set the threshold.

    A verdict replaces what the model knew of that cascade, unless that came from a person and this
    did not. One with no events, or on a training cascade, can only correct a label. The verdicts
    on the `withdrawn` cascades are forgotten.
    """
    forgotten = {split_run(cascade_id)[1] for cascade_id in withdrawn}
    known = {each.name: each for each in model.judged if each.name not in forgotten}
    latest = _latest(recordings, known)
    if not any(r.label and (r.events or model.trained_on(r.cascade_id)) for r in recordings):
        raise RumorwatchError(
            "there is nothing to learn: no verdict has its cascade's events beside it, or is on a "
            "cascade that the model knows; give the events too, or use --state or --broker"
        )
    labels = {name: (r.label, model.task.target(r.label)) for name, r in latest.items() if r.label}
    base = model.base.relabelled(labels)
    for name in latest.keys() & known.keys():
        label, target = labels[name]
        if target is None:
            del known[name]
        else:
            by_person = latest[name].reviewer is not None
            known[name] = structs.replace(
                known[name], label=label, target=target, by_person=by_person
            )
    teaching = [
        r for n, r in latest.items() if r.events and (n in known or not model.trained_on(n))
    ]
    for each in _judged(teaching, model, base):
        # Being drawn at random is a fact about the cascade, which a second opinion does not undo.
        each.sampled |= each.name in known and known[each.name].sampled
        known[each.name] = each

    no_longer_harmless = [cascade_hash(name) for name, (_, target) in labels.items() if target != 0]
    calibration = model.calibration.without(no_longer_harmless)
    classifier, lessons = base, Lessons([], [], slope=1, offset=0, left_out=[])
    if judged := list(known.values())[-MOST_VERDICTS:]:
        classifier = Taught.by(judged, base, len(model.task.classes))
        lessons = classifier.lessons
    return replace(
        model,
        classifier=classifier,
        calibration=_recalibrated(calibration, lessons, model.window),
        training_cascades=model.training_cascades | set(map(cascade_hash, known)),
    )


def as_random_sample(model: Model, recordings: Sequence[Recording]) -> list[Recording]:
    """Marks as sampled those that are new to the model. Earlier verdicts stay as they were."""
    return [
        each if model.trained_on(each.cascade_id) else structs.replace(each, sampled=True)
        for each in recordings
    ]


def _latest(recordings: Sequence[Recording], known: dict[str, Judged]) -> dict[str, Recording]:
    """The verdict that counts for each cascade, whichever replay it was in."""
    by_people = {name for name, each in known.items() if each.by_person}
    latest = {}
    for recording in recordings:
        name = split_run(recording.cascade_id)[1]
        if recording.label and recording.reviewer is not None:
            by_people.add(name)
            latest[name] = recording
        elif recording.label and name not in by_people:
            latest[name] = recording
    return latest


def _judged(recordings: Sequence[Recording], model: Model, base: Classifier) -> list[Judged]:
    recordings = [each for each in recordings if each.label in model.task.class_of][-MOST_VERDICTS:]
    examples = make_examples(recordings, model.task, model.window)
    starts = starts_of([example.graph(EARLY_RETWEETS) for example in examples], base)
    scores = trajectories(base, examples, scored_counts(model.window))
    # Rounded, so that learning the same verdicts again gives the same file.
    log_odds = logit(scores.astype(float).clip(1e-6, 1 - 1e-6)).round(3).tolist()
    return [
        Judged(e.name, r.label, e.target, r.sampled, r.reviewer is not None, start, row)
        for r, e, start, row in zip(recordings, examples, starts, log_odds, strict=True)
        if r.label
    ]


def _recalibrated(calibration: Calibration, lessons: Lessons, window: int) -> Calibration:
    """Each sampled harmless cascade is scored with all the other verdicts learned."""
    chosen = [n for n, each in enumerate(lessons.judged) if each.sampled and not each.target]
    kept, wanted = scored_counts(window), calibration.retweets.clip(max=window)
    log_odds = np.reshape([lessons.judged[n].log_odds for n in chosen], (len(chosen), len(kept)))
    # Between two counts that were kept, the higher score is the safe guess.
    below, above = kept.searchsorted(wanted, side="right") - 1, kept.searchsorted(wanted)
    log_odds = np.maximum(log_odds[:, below], log_odds[:, above])
    shifts: NDArray[np.float64] = np.array(lessons.left_out)[chosen, None] + lessons.offset
    return calibration.taught(
        np.array([cascade_hash(lessons.judged[n].name) for n in chosen], np.int64),
        expit(lessons.slope * log_odds + shifts).astype(np.float32),
        lessons.slope,
        lessons.offset,
    )
