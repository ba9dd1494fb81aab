"""Which sources a CMake file lists only where the build is for NVIDIA."""

import re

from waveport.vendors.naming import name_parts, vendor_by_name

_COMMENT = re.compile(r"#[^\n]*")
_COMMAND = re.compile(r"^[ \t]*(\w+)[ \t]*\(", re.MULTILINE)
_SOURCE = re.compile(r"[\w./+-]+\.(?:cu|cuh)\b")
_COMPARISON = re.compile(r'\S+\s+(?:STREQUAL|MATCHES)\s+"?(\w+)"?')
_INCLUDED = re.compile(r"[\w./+-]+\.cmake\b")
_VARIABLE = re.compile(r"\$\{\w+\}/?")


def listed_files(text: str) -> dict[str, bool]:
    """Each source or script that is named, and whether an AMD build may reach that naming."""
    text = _COMMENT.sub("", text)
    commands = list(_COMMAND.finditer(text))
    listed: dict[str, bool] = {}
    # For each open `if`: whether this arm is ruled out, and whether an earlier one surely ran.
    arms: list[tuple[bool, bool]] = []
    for command, following in zip(commands, [*commands[1:], None], strict=False):
        name = command[1].lower()
        arguments = text[command.end() : following.start() if following else None]
        if name in ("elseif", "else", "endif") and not arms:
            continue
        if name in ("if", "elseif", "else"):
            settled = name != "if" and arms.pop()[1]
            holds = True if name == "else" else _holds_for_amd(arguments.rpartition(")")[0])
            arms.append((settled or holds is False, settled or holds is True))
        elif name == "endif":
            arms.pop()
        else:
            reachable = not any(ruled_out for ruled_out, _ in arms)
            removes = "REMOVE_ITEM" in arguments
            plain = _VARIABLE.sub("", arguments)
            for path in () if removes else _SOURCE.findall(plain) + _INCLUDED.findall(plain):
                listed[path] = listed.get(path, False) or reachable
    return listed


def _holds_for_amd(condition: str) -> bool | None:
    if "(" in condition and re.search(r"\bOR\b", condition):
        condition = re.sub(r"\([^()]*\)", "unknown", condition)
    alternatives = []
    for alternative in re.split(r"\s+OR\s+", condition):
        terms = [_term(term.strip(" \t\r\n()")) for term in re.split(r"\s+AND\s+", alternative)]
        alternatives.append(False if False in terms else None if None in terms else True)
    return True if True in alternatives else None if None in alternatives else False


def _term(term: str) -> bool | None:
    if term.startswith("NOT "):
        inner = _term(term[4:].strip())
        return None if inner is None else not inner
    if comparison := _COMPARISON.fullmatch(term):
        # Only a choice between back ends rules CUDA out: many projects set USE_CUDA for HIP too.
        return False if name_parts(comparison[1]) == ["CUDA"] else vendor_by_name(comparison[1])
    return vendor_by_name(term) if term.isidentifier() else None
