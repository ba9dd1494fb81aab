import numpy as np

GROUP = 32


def quantize(x, n):
    groups = np.pad(x, (0, -n % GROUP)).reshape(-1, GROUP)
    scales = np.abs(groups).max(axis=1) / np.float32(127)
    return {"q": np.rint(groups / scales[:, None]).ravel()[:n], "scales": scales}
