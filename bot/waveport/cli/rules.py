"""waveport rules"""

from difflib import get_close_matches
from typing import Literal

from waveport.cli.usage import UsageError
from waveport.report.formats.terminal import SEVERITY_STYLES, open_console
from waveport.report.rule_reference import reference_page, rule_section
from waveport.rules.catalogue import RULES


def rules(id: str | None = None, /, *, format: Literal["text", "markdown"] = "text") -> int:
    """List the rules, or explain one.

    Parameters
    ----------
    id
        The rule to explain, with its examples.
    format
        Without ID, markdown gives the whole reference.
    """
    if id is not None and id not in RULES:
        nearest = "".join(f"did you mean {match}? " for match in get_close_matches(id, RULES, 1))
        raise UsageError(f"no rule is called {id}; {nearest}`waveport rules` lists them")
    if format == "markdown":
        print(reference_page(RULES.values()) if id is None else rule_section(RULES[id]))
    elif id is None:
        _print_list()
    else:
        from rich.markdown import Markdown

        open_console().print(Markdown(rule_section(RULES[id]), "ansi_dark"), soft_wrap=False)
    return 0


def _print_list() -> None:
    from rich.text import Text

    console = open_console()
    width = max(map(len, RULES))
    for rule in sorted(RULES.values(), key=lambda rule: (rule.severity.rank, rule.id)):
        severity = f"{rule.severity:8}", SEVERITY_STYLES[rule.severity]
        console.print(
            Text.assemble((rule.id.ljust(width), "bold"), "  ", severity, "  ", rule.summary)
        )
