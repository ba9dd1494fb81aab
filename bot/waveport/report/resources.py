"""Words for a kernel's resources, shared by `inspect` and the build step."""

_LIMITS = {
    "hardware": "the most there is",
    "vgprs": "limited by vector registers",
    "sgprs": "limited by scalar registers",
    "lds": "limited by LDS",
    "workgroup": "limited by the workgroup size",
    "attribute": "limited by its waves-per-EU attribute",
}


def limit_words(limit: str | None) -> str:
    return _LIMITS.get(limit or "", "")
