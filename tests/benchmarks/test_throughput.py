from benchmarks.contest import Figures
from benchmarks.throughput import LITE, OURS, headline_ratios


def workload(ours, quix, bytewax, limit, lite):
    names = OURS, "quix_batched", "bytewax_batched", "model_only", LITE
    rates = zip(names, (ours, quix, bytewax, limit, lite), strict=True)
    return {name: Figures(1, 1, rate, 1) for name, rate in rates}


def test_the_headline_is_against_the_fastest_peer_on_the_worse_workload():
    results = {
        "whole": workload(60, 20, 40, 100, 90),
        "scored": workload(36, 18, 12, 45, 1),
        "firehose": workload(50, 40, 25, 500, 30),
    }
    assert headline_ratios(results) == {
        "quix_batched": 1.5,
        "firehose": 1.25,
        "model_only": 0.6,
        "firehose_message_cost": 3,
    }
    del results["whole"]
    assert headline_ratios(results) == {"firehose": 1.25}
