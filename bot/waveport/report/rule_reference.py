"""The rules' manual, made from their own text and examples."""

from collections.abc import Iterable
from difflib import unified_diff

from waveport.report.markdown import fenced, table
from waveport.rules.rule import Rule
from waveport.vendors.targets import MI300X

_INTRODUCTION = """\
# Rules

`waveport rules ID` prints one of these sections. [Configuration](configuration.md) says how to
change a rule's severity, switch it off or silence one finding. This page is the output of
`waveport rules --format markdown`; its text stands in the rules' own files."""


def reference_page(rules: Iterable[Rule]) -> str:
    ordered = sorted(rules, key=lambda rule: (rule.severity.rank, rule.id))
    rows = [(f"[{rule.id}](#{rule.id})", rule.severity.value, rule.summary) for rule in ordered]
    index = table(("Rule", "Severity", "Finds"), rows)
    return "\n\n".join([_INTRODUCTION, index, *map(rule_section, ordered)])


def rule_section(rule: Rule) -> str:
    paragraphs = [f"## {rule.id}", f"**{rule.severity.capitalize()}.** {rule.summary}"]
    paragraphs.append(rule.explanation.strip())
    for example in rule.examples:
        fires, fixed = (code.strip("\n").split("\n") for code in (example.fires, example.fixed))
        lines = list(unified_diff(fires, fixed, n=len(fires), lineterm=""))[3:]
        where = f" in `{example.path}`" * (not example.path.endswith(".cu"))
        target = f" for `{example.target}`" * (example.target != MI300X.name)
        for path, code in example.beside.items():
            paragraphs += f"With this `{path}`:", fenced(code.strip("\n"), "cpp")
        paragraphs.append(f"Reported{where}{target}, and then fixed:")
        paragraphs.append(fenced("\n".join(map(str.rstrip, lines)), "diff"))
    if rule.quiet:
        paragraphs += "Not reported:", *(fenced(code.strip("\n"), "cpp") for code in rule.quiet)
    return "\n\n".join(filter(None, paragraphs))
