"""The first seeds of random_graphs.py, which also runs any other range."""

import pytest

from random_graphs import check_seed


@pytest.mark.parametrize("seed", range(200))
def test_random_graph(seed):
    assert check_seed(seed).failure is None
