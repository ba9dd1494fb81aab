"""CPU time of `waveport replay` in a clone, beside one scan of it.

python -m tests.benchmarks.replay CLONE [COMMITS]
"""

import sys

from tests.benchmarks.scan import WAVEPORT, cost, scan


def main(clone, commits="60"):
    whole, memory = cost(*scan(clone, "--jobs", "1"))
    print(f"one scan: {whole:.0f} s, {memory:.0f} MB")
    replayed, memory = cost([*WAVEPORT, "replay", "-n", commits], clone)
    beyond = (replayed - whole) / int(commits)
    print(f"{commits} commits: {replayed:.0f} s, {memory:.0f} MB; one scan and {beyond:.2f} s each")


if __name__ == "__main__":
    main(*sys.argv[1:])
