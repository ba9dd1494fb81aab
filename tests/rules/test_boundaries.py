"""Other folders learn what a finding means from its fields, not from its rule's id or words."""

import ast
from pathlib import Path

import waveport
from waveport.codeobject.blockers import Kind
from waveport.rules.catalogue import RULES

PACKAGE = Path(waveport.__file__).parent


def test_no_rule_id_stands_outside_the_rules():
    ids = RULES.keys() - set(Kind)  # `waveport retarget` has a vocabulary of its own
    named = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if PACKAGE / "rules" not in path.parents
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in ids
    ]
    assert named == []
