def f(x):
    return {"y": x.sum(axis=1)}
