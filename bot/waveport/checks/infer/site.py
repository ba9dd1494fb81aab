"""A kernel's launch in its own file, rewritten in terms that a check's launch line can use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from waveport.checks.infer.signature import element_of, parts_of
from waveport.cpp.brackets import closing
from waveport.cpp.outline import Outline

_NAME = re.compile(r"(?<![\w.:])([A-Za-z_][\w:]*)(\.[xyz]\b)?(\s*(?:\(|<[\w\s:]+>\s*\())?")
_PURE = re.compile(r"(?:std::|::)?(?:min|max|ceilf?)|sizeof|dim3|static_cast")
_NEEDS_AN_OBJECT = re.compile(r"->|\[|[\w)]\.(?![xyz]\b)[A-Za-z_]")
_BUILT_IN = re.compile(r"true|false|U?(?:INT|LONG|SIZE)\d*_MAX")
_MOST_CHARACTERS = 300


@dataclass
class LaunchSite:
    template: list[str]
    configuration: list[str]  # grid, block, and perhaps shared memory
    arguments: list[str]
    scope: str  # the launcher, up to the launch
    meanings: Mapping[str, str]
    code: str  # of the file and its headers
    given: dict[str, str] = field(default_factory=dict)  # what a name is to be replaced with

    def resolved(self, expression: str, depth: int = 0) -> tuple[str, list[str]] | None:
        """With local variables written out, and the names that are left without a value."""
        if expression in self.given:
            return self.given[expression], []
        if depth > 8 or _NEEDS_AN_OBJECT.search(expression):
            return None
        pieces: list[str] = []
        free: list[str] = []
        position = 0
        for word in _NAME.finditer(expression):
            name, member, call = word.groups()
            if call and not (_PURE.fullmatch(name) or self._is_declared(name)):
                return None
            if not call:
                if (meant := self._meaning(name, member, depth)) is None:
                    return None
                bare = expression == word[0] or re.fullmatch(r"[\w: ]+", meant[0])
                pieces += expression[position : word.start()], meant[0] if bare else f"({meant[0]})"
                free += meant[1]
                position = word.end()
        text = "".join([*pieces, expression[position:]])
        text = re.sub(r"\bsizeof\s*\(\s*(\w+)\s*\)", lambda m: self._size_of(m, free), text)
        return (text, free) if len(text) <= _MOST_CHARACTERS else None

    def _meaning(self, name: str, member: str | None, depth: int) -> tuple[str, list[str]] | None:
        local = self._local(name)
        if member:
            if not local or not local.startswith("dim3("):
                return None
            sizes = [*parts_of(local[5:-1]), "1", "1", "1"]
            return self.resolved(sizes["xyz".index(member[1])], depth + 1)
        if name in self.given:
            return self.given[name], []
        if local:
            if meant := self.resolved(local, depth + 1):
                return meant
            return None if local.startswith("dim3(") else (name, [name])
        known = name in self.meanings or _BUILT_IN.fullmatch(name) or element_of(name, {})
        return name, [] if known or "::" in name else [name]

    def _local(self, name: str) -> str | None:
        """The value that the launcher gives a variable when it declares it."""
        scope = self.scope
        for found in reversed(list(re.finditer(rf"(\w\s|,)\s*{name}\s*([=({{,;])", scope))):
            statement = scope[scope.rfind(";", 0, found.start()) + 1 : found.end()]
            is_dim3 = re.search(r"\bdim3\s+\w+\s*[=({,;]", statement.rpartition(") {")[2])
            rest = scope[found.end() : scope.find(";", found.end())]
            if found[2] in ",;":
                if is_dim3:  # its members are assigned one by one
                    members = dict(re.findall(rf"\b{name}\.([xyz])\s*=([^;]+);", scope))
                    sizes = [members.get(axis, "1").strip() for axis in "xyz"]
                    return f"dim3({', '.join(sizes).removesuffix(', 1')})"
                continue
            whole = rest if found[2] == "=" else found[2] + rest
            value = next(iter(parts_of(whole)), "")
            if found[2] != "=" or value.startswith("{"):
                value = value[1:-1].strip()
            return f"dim3({value})" if is_dim3 and not value.startswith("dim3(") else value
        return None

    def _is_declared(self, function: str) -> bool:
        """As a macro or a function of the project, or a type that it is a cast to."""
        declaration = rf"(?m)(?:define\s+|^\w[^;(){{}}=\n]*\s){re.escape(function)}\s*\("
        return bool(element_of(function, {}) or re.search(declaration, self.code))

    @staticmethod
    def _size_of(match: re.Match[str], free: list[str]) -> str:
        """A type that only the launcher knows is taken to be float."""
        if match[1] not in free:
            return match[0]
        free.remove(match[1])
        return "sizeof(float)"


def find_site(
    outline: Outline, kernel: str, meanings: Mapping[str, str], code: str
) -> LaunchSite | None:
    text, name = outline.code.replace("\\\n", " \n"), re.escape(kernel)
    template = r"\s*(?:<([^;{}]*?)>)?\s*"
    if launch := re.search(rf"\b{name}{template}<<\s*<([^;]*?)>>\s*>\s*\(", text):
        configuration = parts_of(launch[2])[:3]
        arguments = parts_of(text[launch.end() : closing(text, launch.end() - 1) - 1])
    elif launch := re.search(rf"hipLaunchKernelGGL\s*\([\w\s(:]*?\b{name}{template}[\s)]*,", text):
        end = closing(text, text.index("(", launch.start()))
        listed = parts_of(text[launch.end() : end - 1])
        configuration, arguments = listed[:3], listed[4:]
    else:
        return None
    line = text.count("\n", 0, launch.start()) + 1
    start = next((f.line for f in outline.functions if f.line <= line <= f.end_line), line - 20)
    scope = "\n".join(text[: launch.start()].split("\n")[max(start, 1) - 1 :])[-20_000:]
    return LaunchSite(parts_of(launch[1] or ""), configuration, arguments, scope, meanings, code)
