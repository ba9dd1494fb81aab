"""docs/analysis.md is true of the code."""

import re
from pathlib import Path

from tests.rules.scanning import claims, rules_in
from waveport import analysis
from waveport.rules.catalogue import RULES

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/analysis.md").read_text()


def test_the_page_s_rule_works(monkeypatch):
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    rule = names["shuffle_past_width"]
    monkeypatch.setitem(RULES, rule.id, rule)

    (example,) = rule.examples
    (finding,) = claims(example.fires)
    assert (finding.rule, finding.at.line) == (rule.id, 2)
    assert finding.message == "`d` reaches 16, and a group has 16 lanes."
    assert [rules_in(source) for source in (example.fixed, *rule.quiet)] == [[], []]


def test_the_names_in_its_tables_are_defined():
    code = "".join(path.read_text() for path in Path(analysis.__file__).parent.glob("*.py"))
    cells = re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE)
    names = [name for cell in cells for name in re.findall(r"`(\w+)`", cell)]
    assert len(names) > 20
    assert [n for n in names if not re.search(rf"(?:class|def) {n}\(|\n    {n}: ", code)] == []
