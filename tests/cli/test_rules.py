from pathlib import Path

from waveport.rules.catalogue import RULES

PAGE = Path(__file__).parents[2] / "docs" / "rules.md"


def test_the_list_has_a_line_for_each_rule(waveport):
    assert sorted(line.split()[0] for line in waveport("rules").out.splitlines()) == sorted(RULES)


def test_a_rule_is_explained_with_its_example(waveport):
    out = waveport("rules", "lane-mask-truncated").out
    assert "Reported, and then fixed" in out
    assert "__ballot" in out


def test_a_typo_gets_the_nearest_rule(waveport):
    outcome = waveport("rules", "inline-ptz")
    assert (outcome.status, "did you mean inline-ptx?" in outcome.err) == (2, True)


def test_the_docs_page_is_what_the_rules_say(waveport):
    page = waveport("rules", "--format", "markdown").out
    assert PAGE.read_text("utf-8") == page, "run: waveport rules --format markdown > docs/rules.md"
