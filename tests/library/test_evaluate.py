import csv
import json

import numpy as np
import pytest
from msgspec.structs import replace

import rumorwatch
from rumorwatch import Dataset, Recording, RumorwatchError
from rumorwatch.cli.main import app
from rumorwatch.core import wire
from tests.support import post, records_of, repost, write_events

OPTIONS = {"split": "story", "folds": 3, "at": [0, 10], "window": 10, "alerts": False}


@pytest.fixture(scope="module")
def result(data):
    return rumorwatch.evaluate(data, "dtc", **OPTIONS)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        app(["evaluate", *map(str, arguments)], standalone_mode=False)
        return capsys.readouterr().out

    return run


def test_the_command_gives_the_same_result_and_grades_its_own_files(
    data, result, command, tmp_path
):
    source = write_events(tmp_path / data.name, records_of(data))
    options = [
        "--split",
        "story",
        "--folds",
        "3",
        "--at",
        "0,10",
        "--window",
        "10",
        "--no-alerts",
        "--json",
    ]
    ours = json.loads(command(source, "--arch=dtc", *options, "--report", tmp_path))
    assert ours == json.loads(wire.encode(result.summary))

    files = "--split", tmp_path / "folds.csv", "--predictions", tmp_path / "predictions.csv"
    graded = json.loads(command(source, *files, "--against", files[-1], "--json"))
    for part in ("curve", "shortcuts", "split", "folds", "cascades"):
        assert graded[part] == ours[part]
    assert [test["p_value"] for test in graded["against"]["tests"]] == [1, 1]
    assert (graded["time_curve"], graded["alerts"]) == ([], None)
    assert "only read" in command(source, *files, "--report", tmp_path / "again")


def test_the_command_takes_an_own_architecture_and_seeds(documented_network, command):
    options = "--set=min-steps=2 --set=epochs=1 --folds=2 --window=5 --no-alerts --seeds=3,5"
    printed = command("simulated:24", "--arch", documented_network, *options.split())
    assert documented_network in printed
    assert "Seed 5" in printed


def test_the_predictions_give_the_figures_and_no_story_is_in_two_folds(data, result):
    rows = [row for row in result.predictions if row["retweets"] == 10]
    assert sorted(row["cascade"] for row in rows) == sorted(each.cascade_id for each in data)
    right = [(row["p_rumor"] > row["p_non-rumor"]) == (row["label"] == "rumor") for row in rows]
    assert result.by_retweets[1]["accuracy"] == np.mean(right) > 0.6
    assert len({(row["story"], row["fold"]) for row in rows}) == len({r["story"] for r in rows})
    for name in ("by_retweets", "by_minutes", "by_seed", "shortcuts", "predictions", "folds"):
        cells = [cell for row in getattr(result, name) for cell in row.values()]
        assert {type(cell) for cell in cells} <= {int, float, str, type(None)}, name


def oracle(data):
    """A model from elsewhere that is always right."""
    return [
        {"cascade": graph.cascade_id, "fold": number, "retweets": 10}
        | {"p_non-rumor": 1 - graph.y.item(), "p_rumor": graph.y.item()}
        for number, (_, test) in enumerate(data.folds("story", folds=3))
        for graph in test.to_pyg(10)
    ]


def test_an_outside_model_is_graded_and_tested_on_our_folds(data, result):
    graded = rumorwatch.evaluate(
        data, split="story", folds=3, predictions=oracle(data), against=result
    )
    (row,) = graded.comparison
    wrong = round(96 * (1 - result.by_retweets[1]["accuracy"]))
    assert (row["accuracy"], row["only_first_correct"], row["only_second_correct"]) == (1, wrong, 0)
    assert graded.shortcuts == result.shortcuts


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[1:], "has no prediction for 'simulated-1-"),
        (lambda rows: [], "holds no predictions"),
        (lambda rows: [rows[0] | {"fold": 1}], "row 0: .* is not a test cascade of fold 1"),
        (lambda rows: [rows[0] | {"p_rumor": 0.7, "p_non-rumor": 0.7}], "add up to 1.4"),
        (lambda rows: [rows[0] | {"p_rumor": float("nan")}], "p_rumor"),
        (lambda rows: [{"cascade": "c", "fold": 0, "retweets": 1}], "no 'p_non-rumor'"),
        (lambda rows: [*rows, rows[0] | {"p_rumor": 0.5, "p_non-rumor": 0.5}], "an earlier row"),
        (lambda rows: list(rows[0]), "predictions are dicts"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(change, cause, data):
    with pytest.raises(RumorwatchError, match=cause):
        rumorwatch.evaluate(data, split="story", folds=3, predictions=change(oracle(data)))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A,0,train\nA,0,test", "line 3: .* on both sides of fold 0"),
        ("A,0,test\nA,1,test", "line 3: .* tested in two folds"),
        ("A,0,test", "each has train and test cascades"),
        ("nobody,0,test", "'nobody' is not in the data"),
    ],
)
def test_folds_that_leak_or_do_not_fit_are_refused(rows, cause, data, tmp_path):
    (tmp_path / "f.csv").write_text("cascade,fold,part\n" + rows.replace("A", data[0].cascade_id))
    with pytest.raises(RumorwatchError, match=cause):
        data.folds(tmp_path / "f.csv")


def test_an_id_stays_text_in_a_spreadsheet_and_is_read_back(data, tmp_path):
    odd = Dataset(replace(each, cascade_id=f"={n}+1") for n, each in enumerate(data))
    saved = rumorwatch.evaluate(odd, "dtc", **OPTIONS)
    saved.save(tmp_path)
    with (tmp_path / "predictions.csv").open() as file:
        assert {row["cascade"][:2] for row in csv.DictReader(file)} == {"'="}
    (tmp_path / "folds.csv").write_text((tmp_path / "folds.csv").read_text().replace(",", ";"))
    files = {"split": tmp_path / "folds.csv", "predictions": tmp_path / "predictions.csv"}
    assert rumorwatch.evaluate(odd, **files).by_retweets == saved.by_retweets


def test_seeds_are_the_runs_that_each_would_make_and_do_not_narrow_the_interval(data):
    options = OPTIONS | {"split": "random", "at": [10]}
    alone = [rumorwatch.evaluate(data, "dtc", seed=n, **options).by_retweets[0] for n in (4, 5, 6)]
    repeated = rumorwatch.evaluate(data, "dtc", seed=4, seeds=3, **options)
    accuracies, (pooled,) = [row["accuracy"] for row in alone], repeated.by_retweets
    assert [row["accuracy"] for row in repeated.by_seed] == accuracies
    assert pooled["accuracy"] == pytest.approx(np.mean(accuracies))
    assert repeated.summary.spread(10) == pytest.approx(np.std(accuracies, ddof=1))
    assert repeated.summary.cascades == 96
    widths = [row["accuracy_high"] - row["accuracy_low"] for row in (pooled, *alone)]
    assert widths[0] > 0.7 * np.mean(widths[1:])  # As independent cascades, it would be 0.58.


def test_another_corpus_is_tested_without_what_overlaps():
    def cascade(n, story):
        return Recording(f"c{n}", [post(f"c{n}")], ["false", "non-rumor"][n % 2], story)

    training = Dataset([cascade(n, "old") for n in range(10)], "first")
    test = Dataset([cascade(n, "old" if n < 13 else "new") for n in range(8, 17)], "second")
    for split, first in (("random", 10), ("story", 13)):
        result = rumorwatch.evaluate(training, "dtc", test=test, split=split, alerts=False)
        parts = {row["cascade"]: row["part"] for row in result.folds}
        assert parts == {f"c{n}": "train" for n in range(10)} | {
            f"c{n}": "test" for n in range(first, 17)
        }
        assert f"9 cascades, {first - 8} overlap" in result.summary.notes[0]
    with pytest.raises(RumorwatchError, match="none has an id that the training data lacks"):
        rumorwatch.evaluate(training, "dtc", test=training)


def test_hiding_accounts_takes_away_what_they_give_away():
    def cascade(n):
        events = [post(f"c{n}", user_id=f"a{n % 2}"), repost(1, f"c{n}", user_id=f"b{n % 2}")]
        return Recording(f"c{n}", events, ["false", "non-rumor"][n % 2], str(n))

    data = Dataset(map(cascade, range(20)))
    for hidden, accuracy in ((False, 1), (True, 0.5)):
        result = rumorwatch.evaluate(data, "linear", hide_accounts=hidden, alerts=False, at=[1])
        assert result.by_retweets[0]["accuracy"] == accuracy
        assert result.summary.shortcuts["participants alone"].accuracy == accuracy


@pytest.mark.parametrize(
    ("author", "participants", "accuracy"), [(1, 0, 1), (0, 1, 0.5), (0, 0, 0.5)]
)
def test_the_linear_baseline_reads_what_its_weights_say(author, participants, accuracy):
    def cascade(n):
        events = [post(f"c{n}", user_id=f"a{n % 2}"), repost(1, f"c{n}", user_id="b")]
        return Recording(f"c{n}", events, ["false", "non-rumor"][n % 2], str(n))

    settings = {"author_weight": author, "participants_weight": participants}
    data = Dataset(map(cascade, range(20)))
    result = rumorwatch.evaluate(data, "linear", settings=settings, alerts=False, at=[1])
    assert result.by_retweets[0]["accuracy"] == accuracy


def test_a_baseline_without_its_input_says_so(data):
    bare = Dataset(replace(r, events=[replace(e, profile=None) for e in r.events]) for r in data)
    options = OPTIONS | {"settings": {"epochs": 1, "min_steps": 1}}
    notes = [rumorwatch.evaluate(each, "ppc", **options).summary.notes for each in (data, bare)]
    assert notes[1][len(notes[0]) :] == [
        "ppc reads profiles, and this data has none, so it is not at its full strength."
    ]
