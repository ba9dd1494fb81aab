import numpy as np


def f(form):
    lanes = np.arange(32)
    y = [lanes * 0 + lanes.sum()] * 2 + [np.minimum(lanes + 1, 4), lanes ^ 1]
    return {"y": np.pad(y[form], (0, 32))}
