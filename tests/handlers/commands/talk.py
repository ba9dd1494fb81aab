"""Giving a command, and reading what comes back."""

import re
from base64 import b64decode
from gzip import decompress

from tests.fake_github.git import git

CONFIG = """\
runner = { workflow = "waveport-run.yml" }

[[command]]
name = "unit tests"
run = ["true"]

[[check]]
name = "total"
source = "k.cu"
knobs.BLOCK = { type = "int", default = 64, min = 64, max = 256, step = 64 }
"""
CUDA = """\
#include <cuda_runtime.h>

__global__ void total(const float* x, float* y) {
  float sum = x[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (threadIdx.x % 32 == 0) y[threadIdx.x / 32] = sum;
}
"""


def replies(comments):
    bodies = (each.body for each in comments if each.author.endswith("[bot]"))
    return [body.partition("\n")[2] for body in bodies if body.startswith("<!-- waveport:reply")]


def ask(pr, command, by="maintainer", thread=None):
    """The one reply, after the command was acknowledged."""
    place = thread or pr
    earlier = len(replies(place.comments))
    comment = pr.reply(thread, command, by) if thread else pr.comment(command, by)
    assert comment.reactions[:1] == ["eyes"]
    (reply,) = replies(place.comments)[earlier:]
    return reply


def branches(repository):
    return {ref: sha for ref, sha in repository.git.refs.items() if ref.startswith("refs/heads/")}


def patched(pr, reply, folder):
    """A checkout of the head, after doing with the reply's patch what the reply says."""
    _, language, content = re.search(r"(?ms)^(`{3,})(diff|text)\n(.*?)^\1$", reply).groups()
    git(folder, "init", "--template=", "checkout")
    checkout = folder / "checkout"
    git(checkout, "fetch", pr.repository.git.folder, f"refs/pull/{pr.number}/head")
    git(checkout, "checkout", "FETCH_HEAD")
    patch = content.encode() if language == "diff" else decompress(b64decode(content))
    git(checkout, "apply", stdin=patch)
    return checkout
