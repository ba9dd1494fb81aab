def f(x):
    return {"y": x.reshape(4, 32).sum(1)}
