"""The model-labelled cases in cases/. A folder is one case.

`// expect: RULE` needs that finding; with `#a`, one line of group a does. `// allow` may have one.
No other line may have anything above a note.
"""

import re
from collections import defaultdict
from pathlib import Path

from waveport.config import CONFIG_FILE, parse_config

CASES = sorted(Path(__file__).with_name("cases").iterdir())
LABEL = re.compile(r"[ \t]*// (?:allow|expect: (?P<rule>[\w-]+)(?: #(?P<group>\w+))?)[ \t]*$", re.M)


def sources(case):
    """Without their labels."""
    return {name: LABEL.sub("", path.read_text()) for name, path in _files(case).items()}


def policy(case):
    """What the case's own waveport.toml sets."""
    return vars(parse_config(sources(case).get(CONFIG_FILE, "").encode()).policy)


def labels(case):
    """The labelled places, and the places of each expected finding."""
    labelled, expected = set(), defaultdict(set)
    for name, path in _files(case).items():
        for number, line in enumerate(path.read_text().split("\n"), 1):
            if label := LABEL.search(line):
                labelled.add((name, number))
                if label["rule"]:
                    expected[label["rule"], label["group"] or number].add((name, number))
    return labelled, expected


def _files(case):
    if case.is_file():
        return {case.name: case}
    return {str(path.relative_to(case)): path for path in sorted(case.rglob("*")) if path.is_file()}
