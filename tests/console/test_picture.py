import numpy as np
import pytest

from rumorwatch.console.picture import MAX_DRAWN, choose_nodes, turns


@pytest.mark.parametrize("shape", ["random", "chain", "star"])
def test_a_sample_is_a_tree_with_the_earliest_nodes(shape):
    size = 5000
    scale = {"random": np.random.default_rng(0).random(size), "chain": 0.99999, "star": 0}[shape]
    parents = (np.arange(size) * scale).astype(np.int64)
    chosen = choose_nodes(parents)
    assert len(chosen) == MAX_DRAWN
    assert {*parents[chosen], *range(200)} <= set(chosen)


def test_a_branch_gets_room_by_its_leaves_even_if_it_is_later_than_them():
    assert turns(np.array([0, 3, 3, 0, 0])) == pytest.approx([1 / 2, 5 / 6, 1 / 2, 2 / 3, 1 / 6])
