"""nvcc finds a dependent type without `typename`, and a template without `template`."""

import re
from collections.abc import Collection, Iterator

from waveport.build.diagnostics import Diagnostic
from waveport.findings import Edit
from waveport.port.code import Code
from waveport.port.rewrites import Rewrite
from waveport.project.project import Project

_TYPE = re.compile(r"\b(?:using\s+(\w+)\s*=|typedef\b[^;(){}]*\b(\w+)\s*;|struct\s+(\w+)\s*[{:])")
# A temporary, as in `T::Load(storage)`, or a declaration, as in `T::Value x`.
_USE = re.compile(r"(?<![\w:.>])(\w+)::(\w+)(?=\s*\(|\s+\w+\s*[=;(\[{])")
_LACKS_TEMPLATE = re.compile(r"missing 'template' keyword prior to dependent template name '(\w+)'")


def declared_types(code: Code) -> set[str]:
    return {name for names in _TYPE.findall(code.text) for name in names if name}


def missing(code: Code, types: Collection[str]) -> Iterator[Rewrite]:
    for use, span in code.find(_USE) if "template" in code.words else ():
        function = code.view.function_at(span.start) if use[2] in types and code.view else None
        if not function or not function.body.holds(span):
            continue
        is_dependent = any(each.name == use[1] for each in function.template_parameters)
        is_function = use[2] in function.view.functions_by_name
        if is_dependent and not is_function and not code.before(span.start).endswith("typename"):
            edit = Edit(code.path, span.start, span.start, "typename ")
            yield Rewrite("`typename` before a dependent type", (edit,), suits_nvidia=True)


def template_keywords(error: Diagnostic, project: Project) -> list[Edit]:
    """For an error that clang reports with no fix of its own."""
    named = _LACKS_TEMPLATE.match(error.message)
    if not named or not error.trail or error.trail[0].path not in project.tree.paths():
        return []
    path, line = error.trail[0]
    file = project.files.directives(path).file
    member = re.compile(rf"(?:\.|->|::)\s*(?={named[1]}\s*<)")
    uses = member.finditer(file.masked, file.line_start(line), file.line_start(line + 1))
    return [Edit(path, use.end(), use.end(), "template ") for use in uses]
