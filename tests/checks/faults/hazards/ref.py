def count():
    return {"y": 64}
