"""Each kind of fault as projects spell it, beside its sound twins.

A heading is `== SUFFIX [TARGET] RULE… | what it shows`, and `-- PATH` starts another file.
"""

import re
from pathlib import Path

import pytest

from tests.rules.scanning import rules_in
from waveport.vendors.targets import TARGETS

SPELLINGS = {
    f"{path.stem}: {text.partition('| ')[2].splitlines()[0]}": text
    for path in sorted(Path(__file__).with_name("spellings").iterdir())
    for text in path.read_text().split("\n== ")[1:]
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_spelling_gets_exactly_its_rules(name):
    heading, _, text = SPELLINGS[name].partition("\n")
    suffix, *words = heading.partition(" |")[0].split()
    source, *others = re.split(r"(?m)^-- (.*)\n", text + "\n")
    files = {f"kernel.{suffix}": source} | dict(zip(others[::2], others[1::2], strict=True))
    target = TARGETS[words.pop(0) if words[0] in TARGETS else "gfx942"]
    assert sorted(set(rules_in(files, targets=(target,)))) == [w for w in words if w != "quiet"]
