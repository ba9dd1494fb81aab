import numpy as np


def mm(a, b):
    return {"c": a @ b}


def hist(x):
    return {"h": np.bincount(x, minlength=16)}


def mx(x):
    return {"m": x.max()}


def sm(x):
    return {"m": x.sum()}


def rs(x):
    return {"y": x.sum(1)}


def nb(x):
    return {"y": x - x[0]}


def rev(x):
    return {"y": x[::-1]}


def cp(x):
    return {"y": x}


def dbl(x):
    return {"y": 2 * x}


def scan(x):
    return {"y": x.cumsum()}


def softmax(x):
    e = np.exp(x)
    return {"y": e / e.sum(1, keepdims=True)}
