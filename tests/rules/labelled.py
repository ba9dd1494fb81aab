"""The model-labelled cases in cases/. A folder is one case.

`// expect: RULE` needs that finding; with `#a`, one line of group a does. `// allow` may have one.
No other line may have anything above a note.
"""

import re
from collections import defaultdict
from pathlib import Path

CASES = sorted(Path(__file__).with_name("cases").iterdir())
LABEL = re.compile(r"[ \t]*// (?:allow|expect: (?P<rule>[\w-]+)(?: #(?P<group>\w+))?)[ \t]*$", re.M)


def sources(case):
    """Without their labels."""
    return {path.name: LABEL.sub("", path.read_text()) for path in _files(case)}


def labels(case):
    """The labelled places, and the places of each expected finding."""
    labelled, expected = set(), defaultdict(set)
    for path in _files(case):
        for number, line in enumerate(path.read_text().split("\n"), 1):
            if label := LABEL.search(line):
                labelled.add((path.name, number))
                if label["rule"]:
                    expected[label["rule"], label["group"] or number].add((path.name, number))
    return labelled, expected


def _files(case):
    return [case] if case.is_file() else sorted(case.iterdir())
