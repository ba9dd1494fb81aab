"""Small changes to review."""

from difflib import unified_diff

from waveport.policy import Policy
from waveport.review.review import review_change
from waveport.trees.change import Change, ChangedFile
from waveport.trees.tree import MemoryTree

SHUFFLE = "v += __shfl_xor_sync(0xffffffff, v, 1, 32);"
SAFE_SHUFFLE = "v += __shfl_xor_sync(__activemask(), v, 1, 32);"
MASKED_SHUFFLE = "v += __shfl_xor_sync(FULL_MASK, v, 1, 32);"
NARROW_BALLOT = """\
__global__ void count(const int* in, int* out) {
  unsigned votes = __ballot(in[threadIdx.x] > 0);
  out[threadIdx.x] = __popc(votes);
}
"""


def kernel(name, *statements):
    """The first statement stands on line 3."""
    body = "".join(f"  {line}\n" for line in ("float v = x[threadIdx.x];", *statements))
    return f"__global__ void {name}(float* x) {{\n{body}  x[threadIdx.x] = v;\n}}\n"


def reviewed(base, head, *, renamed=None, patches=True, policy=None):
    """`base` and `head` are whole trees, or the text of k.cu. `renamed` maps new names to old."""
    base, head, renamed = _tree(base), _tree(head), renamed or {}
    files = [ChangedFile(p, None) for p in base if p not in head and p not in renamed.values()]
    for path, content in head.items():
        old = renamed.get(path, path if path in base else None)
        if old != path or base[old] != content:
            patch = _patch(base.get(old, b""), content) if patches else None
            files.append(ChangedFile(old, path, patch))
    return review_change(
        Change(MemoryTree(base), MemoryTree(head), tuple(files)), policy or Policy()
    )


def anchors(review):
    return sorted((new.anchored.at.path, new.anchored.at.line) for new in review.problems)


def _tree(files):
    files = files if isinstance(files, dict) else {"k.cu": files}
    return {path: c if isinstance(c, bytes) else c.encode() for path, c in files.items()}


def _patch(old, new):
    sides = ([f"{line.decode('latin-1')}\n" for line in c.split(b"\n")[:-1]] for c in (old, new))
    return "".join(list(unified_diff(*sides))[2:]) or None
