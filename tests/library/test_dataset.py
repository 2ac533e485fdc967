import math

import pytest
from torch_geometric.loader import DataLoader

import rumorwatch
from rumorwatch import Dataset, Profile, Recording, RumorwatchError
from tests.support import START, post, repost, spread, verdict, write_events


def test_a_graph_has_an_edge_for_each_retweet_and_the_documented_features():
    events = [post(text="Is it so?", profile=Profile(followers=99)), repost(1, time=START + 60)]
    events += [repost(2, parent_id="e1", time=START + 180), repost(3, time=START + 600)]
    data = Dataset([Recording("c", events, "false")])
    (graph,) = data.to_pyg(retweets=2)
    assert graph.edge_index.tolist() == [[0, 1], [1, 2]]
    assert graph.x[0].tolist() == pytest.approx([1, 1, 0, 0, math.log(100), *[0] * 7])
    assert graph.x[2].tolist() == pytest.approx([0, 0, math.log(4), math.log(3), *[0] * 8])
    assert (graph.delay.tolist(), graph.text) == ([0, 60, 180], ["Is it so?", "", ""])
    assert (graph.y.tolist(), graph.cascade_id) == ([1], "c")
    assert [data.to_pyg(count)[0].num_edges for count in (0, 3, 50, None)] == [0, 3, 3, 3]


def test_graphs_go_through_pygs_loader_with_the_tasks_classes():
    labels = ["non-rumor", "true", "false", None]
    data = Dataset(Recording(f"c{n}", spread(n), label) for n, label in enumerate(labels))
    (batch,) = DataLoader(data.to_pyg(task="binary"), batch_size=4)
    assert (batch.y.tolist(), batch.cascade_id) == ([0, 1, -1], ["c0", "c2", "c3"])
    assert batch.ptr.tolist() == [0, 1, 4, 8]


def test_a_file_is_loaded_without_its_bad_lines(tmp_path):
    path = write_events(tmp_path / "mine.jsonl", [*spread(3), verdict("false")])
    path.write_bytes(path.read_bytes() + b"{oops\n")
    rejected = []
    data = rumorwatch.load(path, on_rejected=lambda line, _: rejected.append(line))
    assert (repr(data), rejected) == ("<Dataset mine.jsonl: 1 cascades, 1 false>", [6])
    path.write_text("a,b\n")
    with pytest.raises(RumorwatchError, match="could be read as 'events'; line 1"):
        rumorwatch.load(path)


def test_a_csv_is_read_in_its_own_words(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "kind,cascade_id,tweet_id,user_id,time,label\n"
        "post,c,1,ana,2026-02-01 10:00:00,\nforward,c,2,bo,2026-02-01 10:01:00,\n"
        "verdict,c,,,2026-02-01 11:00:00,1\n"
    )
    words = {"columns": {"tweet_id": "id"}, "kinds": {"forward": "repost"}, "labels": {1: "false"}}
    (cascade,) = rumorwatch.load(tmp_path / "mine.csv", "csv", time_zone="+08:00", **words)
    assert [(event.kind, event.id) for event in cascade.events] == [("post", "1"), ("repost", "2")]
    assert (cascade.label, cascade.source.time) == ("false", 1_769_911_200)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda data: Dataset([data[0], data[0]]), "2 times"),
        (lambda data: data.to_pyg(-1), "retweets is at least 0"),
        (lambda data: data.to_pyg(encoder="lsa"), "fitted on your test posts"),
        (lambda data: data.to_pyg(encoder="lsa-wide"), "fitted on your test posts"),
        (lambda data: data.to_pyg(task="rumour"), "unknown task 'rumour'"),
        (lambda data: data.folds("stories"), "random, story, time or a file"),
        (lambda data: rumorwatch.load("simulated", format="json"), "got 'json'"),
        (lambda data: rumorwatch.evaluate(data.to_pyg(1), "dtc"), "data is a Dataset"),
    ],
)
def test_a_wrong_argument_is_named(call, cause, data):
    with pytest.raises(RumorwatchError, match=cause):
        call(data)
