import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.utils.extmath import randomized_svd

from alertd.learning.lsa import _main_directions, fit_lsa


def test_the_main_directions_are_those_that_scikit_learn_finds():
    rows = random_array((300, 900), density=0.05, format="csr", dtype=np.float32, random_state=0)
    expected = randomized_svd(rows, 21, n_iter=4, random_state=0)[2][1:]
    assert np.abs((_main_directions(rows, 20).T * expected).sum(axis=1)).min() > 0.99


@pytest.mark.parametrize("kinds", [1, 5])
def test_a_stream_that_repeats_a_few_items_keeps_them_apart(kinds):
    items = random_array((kinds, 3000), density=0.2, format="csr", dtype=np.float32, random_state=0)
    components = fit_lsa(items[np.arange(300) % kinds]).project(items)
    assert np.isfinite(components).all() and (np.triu(components @ components.T, 1) < 0.5).all()
