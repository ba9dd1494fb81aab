def copy(x):
    return {"y": x}
