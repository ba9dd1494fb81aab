"""The headers that `configure_file` writes."""

import re

from waveport.project.buildfiles.cmake.variables import Variables, is_true
from waveport.project.buildfiles.values import UNKNOWN, UNSET

_DEFINE = re.compile(r"[ \t]*#[ \t]*cmakedefine(01)?[ \t]+(\w+)(.*)")
_REFERENCE = re.compile(r"@(\w+)@|\$\{(\w+)\}")


def configured(template: str, variables: Variables, *, only_at: bool) -> str:
    """Line for line. A line is left empty where only running CMake would tell what it says."""

    def value(match: re.Match[str]) -> str:
        if only_at and not match[1]:
            return match[0]
        found = variables.get(match[1] or match[2])
        text = found.text()
        return UNKNOWN if found is UNSET or "\n" in text or len(text) > 1000 else text

    def line(text: str) -> str:
        if define := _DEFINE.match(text):
            as_number, name, rest = define.groups()
            truth = variables.get(name).holds(is_true)
            if truth.usual:
                text = f"#define {name}{' 1' if as_number else rest}"
            elif truth.fixed:
                text = f"#define {name} 0" if as_number else f"#undef {name}"
            else:
                text = ""  # an option may set it
        text = _REFERENCE.sub(value, text)
        is_droppable = not re.match(r"\s*#\s*(if|el|endif)", text) and not re.search(
            r"/\*|\*/", text
        )
        return "" if UNKNOWN in text and is_droppable else text.replace(UNKNOWN, "UNKNOWN")

    return "\n".join(map(line, template.split("\n")))
