"""Other folders go by a finding's fields, and rules leave the text to the analysis."""

import ast
import re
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


def test_no_rule_reads_a_files_or_a_functions_text():
    whole_texts = re.compile(r"\.(masked|live)\b|\b(view|body)\.code\b|\bfile\.text\b|\.text\(")
    rules = sorted((PACKAGE / "rules").glob("*/*.py"))
    assert len(rules) > len(RULES)
    assert [path.name for path in rules if whole_texts.search(path.read_text())] == []
