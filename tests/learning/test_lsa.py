import numpy as np
from scipy.sparse import random_array
from sklearn.utils.extmath import randomized_svd

from alertd.learning.lsa import _main_directions


def test_the_main_directions_are_those_that_scikit_learn_finds():
    rows = random_array((300, 900), density=0.05, format="csr", dtype=np.float32, random_state=0)
    expected = randomized_svd(rows, 20, n_iter=4, random_state=0)[2]
    assert np.abs((_main_directions(rows, 20) * expected).sum(axis=1)).min() > 0.99
