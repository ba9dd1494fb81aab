import numpy as np


def softmax(x):
    e = np.exp(x)
    return {"y": e / e.sum(1, keepdims=True)}
