import numpy as np


def total(x):
    return {"y": x.sum()}


def scan(x):
    return {"y": x.cumsum()}


def histogram(x):
    return {"y": np.bincount(x, minlength=16)}


def product(x):
    return {"y": (x.reshape(16, -1) @ x.reshape(16, -1).T).ravel()}
