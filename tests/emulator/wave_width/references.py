import numpy as np


def block_sums(x, **_):
    return {"y": x.reshape(-1, 1024).sum(axis=1)}


def odd_before(x, **_):
    odd = x.reshape(-1, 32) & 1
    return {"y": (odd.cumsum(axis=1) - odd).ravel()}


def first_of_row(x, **_):
    return {"y": np.repeat(x[::32], 32)}


def row_has_small(x, **_):
    return {"y": (x.reshape(-1, 32) < 20).any(axis=1).astype(np.int32)}
