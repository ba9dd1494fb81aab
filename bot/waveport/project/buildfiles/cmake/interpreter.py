"""The commands of CMake that decide what is built."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import pairwise

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.cmake.computing import Computing
from waveport.project.buildfiles.cmake.conditions import Condition
from waveport.project.buildfiles.cmake.headers import configured
from waveport.project.buildfiles.cmake.syntax import (
    Argument,
    Command,
    Compound,
    commands,
    flattened,
    nested,
)
from waveport.project.buildfiles.cmake.targets import PROPERTIES, Directory, Targets
from waveport.project.buildfiles.cmake.variables import OUTER, Variables, is_true
from waveport.project.buildfiles.disk import BUILD, ROOT, Disk, absolute, in_tree
from waveport.project.buildfiles.machine import Exit, Machine
from waveport.project.buildfiles.switches import Configuration, Vendor, vendor_of_switch
from waveport.project.buildfiles.values import (
    ALWAYS,
    NO_WORDS,
    UNKNOWN,
    UNSET,
    Item,
    Words,
)
from waveport.project.files import is_header, may_be_gpu_file

Body = Sequence[Command | Compound]

_PLATFORM = {
    **dict.fromkeys(("UNIX", "LINUX", "CMAKE_HOST_UNIX", "PROJECT_IS_TOP_LEVEL"), "1"),
    **dict.fromkeys(("WIN32", "MSVC", "APPLE", "MINGW", "CYGWIN", "ANDROID", "EMSCRIPTEN"), ""),
    **dict.fromkeys(("CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"), "Linux"),
    **dict.fromkeys(("CMAKE_SYSTEM_PROCESSOR", "CMAKE_HOST_SYSTEM_PROCESSOR"), "x86_64"),
    **dict.fromkeys(("CMAKE_VERSION", "CMAKE_CXX_COMPILER_ID", "CMAKE_CXX_COMPILER"), UNKNOWN),
}
_COMPARED = re.compile(r"""(\w++)\}?"?\s++(?:STREQUAL|MATCHES)\s++"?\^?\(?(\w+)""")
_ADDS_A_TARGET = re.compile(r"(\w+_)?add_(library|executable|module|extension)")
_IGNORED = re.compile(
    r"install|source_group|cmake_(minimum_required|policy)|mark_as_advanced|add_(test|dependencies)"
    r"|set_(tests|directory)_properties|enable_testing|(target_|add_)?link_(directories|options)"
)
_COMPUTED = frozenset(name for name in vars(Computing) if not name.startswith("_"))
_OUTPUTS = ("OUTPUT_VARIABLE", "RESULT_VARIABLE", "ERROR_VARIABLE")
_TOOLKITS = {"hip": Vendor.AMD, "cuda": Vendor.NVIDIA, "cudatoolkit": Vendor.NVIDIA}
# Most of a large build is its tests and examples, so those without kernels are passed over.
_SIDE_FOLDER = re.compile(r"(?i)test|example|sample|tutorial|bench|^docs?$|^tools$")
_NAMES_A_GPU = re.compile(r"(?i)cuda|(?<![a-z])hip|rocm|gpu")
_MOST_TURNS = 200
_MOST_STEPS_IN_A_HELPER = 2_500

_parsed = lru_cache(maxsize=1024)(nested)


class Interpreter(Machine):
    def __init__(self, disk: Disk, configuration: Configuration, script: str) -> None:
        super().__init__(disk, configuration, script)
        self.variables = Variables(self)
        self.targets = Targets(self)
        self.folder = posixpath.dirname(absolute(script))
        self.directory = Directory(self.folder, self.variables.scope, self.table())
        self.enables_hip = self.finds_pytorch = False
        self._computing = Computing(self)
        self._definitions: dict[str, tuple[Command, list[str], Body, str]] = {}
        self._running: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()
        self._guarded: set[str] = set()
        self._globals = self.table()

    def run(self) -> Exit | None:
        self._set_texts(_PLATFORM)
        for name in ("CMAKE", "PROJECT"):
            self._set_folders(name)
        return self._directory(self.folder)

    def collect(self) -> None:
        self.result.artifacts += self.targets.artifacts()

    def settle(self, option: str, value: bool) -> None:
        old = self.variables.raw(option)
        if not value:
            self.variables.set(option, Words.of(["OFF"] if old else [], self.at))
        elif old and any(UNKNOWN in item.value for item in old.items):
            self.variables.set(option, Words.of([UNKNOWN], self.at))
        elif old is None or self.is_boolean(old):
            # One that was never declared may hold a name or a list, rather than a switch.
            self.variables.set(option, Words.of(["ON"], self.at, fixed=bool(old and old.items)))

    def defines(self, command: str) -> bool:
        return command.lower() in self._definitions

    def matched(self, match: re.Match[str] | None) -> None:
        groups = [match[0], *match.groups("")] if match else []
        self._set_texts({f"CMAKE_MATCH_{number}": text for number, text in enumerate(groups)})

    def _set_texts(self, texts: dict[str, str]) -> None:
        for name, text in texts.items():
            self.variables.set(name, Words.of([text], self.at))

    def _set_folders(self, prefix: str) -> None:
        built_in = BUILD + self.folder.removeprefix(ROOT)
        self._set_texts({f"{prefix}_SOURCE_DIR": self.folder, f"{prefix}_BINARY_DIR": built_in})

    # Files

    def _directory(self, folder: str) -> Exit | None:
        outer, variables = self.directory, self.variables
        variables.scope = self.table({OUTER: (scope := variables.scope)})
        self.folder = folder
        self.directory = Directory(folder, variables.scope, self.table(outer.properties))
        self._set_folders("CMAKE_CURRENT")
        ended = self._file(f"{folder}/CMakeLists.txt")
        self.folder, self.directory, variables.scope = outer.folder, outer, scope
        return ended

    def _file(self, file: str) -> Exit | None:
        text, path = self.disk.text(file), in_tree(file)
        if text is None or path is None or path in self._guarded:
            return None
        if path not in self.result.scripts:
            self.result.scripts.add(path)
            self.spend(len(text) // 100)
            self.offer(_COMPARED.findall(text))
        names = ("CMAKE_CURRENT_LIST_FILE", "CMAKE_CURRENT_LIST_DIR")
        before = [self.variables.get(name) for name in names]
        self._set_texts(dict(zip(names, (file, posixpath.dirname(file)), strict=True)))
        with self.called():
            ended = self.until(Exit.RETURN, partial(self._block, _parsed(text), path))
        for name, value in zip(names, before, strict=True):
            self.variables.set(name, value)
        return ended

    def _include(self, name: str) -> Exit | None:
        folders = self.variables.get("CMAKE_MODULE_PATH").items
        files = [absolute(f"{item.value}/{name}.cmake", self.folder) for item in folders]
        found = next(filter(self.disk.is_file, [*files, absolute(name, self.folder)]), None)
        if not found and "hipify" in name.lower():
            self.result.hipifies = self.at
        return self._file(found) if found else None

    # Blocks

    def _block(self, body: Body, path: str) -> Exit | None:
        for node in body:
            self.spend()
            command = node if isinstance(node, Command) else node.arms[0][0]
            self.at = Place(path, command.line, command.end_line)
            if command.name == "if" and isinstance(node, Compound):
                ended = self._arms_of(node, 0, path)
            elif isinstance(node, Compound):
                ended = self._compound(command, node.arms[0][1], path)
            else:
                ended = self._command(command, path)
            if ended:
                return ended
        return None

    def _arms_of(self, node: Compound, index: int, path: str) -> Exit | None:
        if index == len(node.arms):
            return None
        command, body = node.arms[index]
        if command.name == "else":
            return self._block(body, path)
        self.at = Place(path, command.line, command.end_line)
        truth = Condition(self, command.arguments).truth()
        rest = partial(self._arms_of, node, index + 1, path)
        return self.branch(truth, partial(self._block, body, path), rest)

    def _compound(self, command: Command, body: Body, path: str) -> Exit | None:
        run = partial(self._block, body, path)
        if command.name == "while":
            return self.until(Exit.BREAK, partial(self._while, command, run))
        values = self.variables.arguments(command.arguments, path)
        texts = [value.text() for value in values]
        if command.name == "block" or not texts:
            return run()
        if command.name == "foreach":

            def once(item: Item[str]) -> Exit | None:
                self.variables.set(texts[0], Words.of([item.value], item.at))
                return run()

            return self.loop(self._loop_items(values[1:], texts[1:]), once)
        name = texts[0].lower()
        if name not in ("add_library", "add_executable"):  # a wrapper calls CMake's own
            self._definitions[name] = (command, texts[1:], body, path)
        return None

    def _while(self, command: Command, run: Callable[[], Exit | None]) -> Exit | None:
        for _ in range(_MOST_TURNS):
            truth = Condition(self, command.arguments).truth()
            ended = self.branch(truth, partial(self.until, Exit.CONTINUE, run))
            if ended or truth != ALWAYS:
                return ended
        return None

    def _loop_items(self, values: Sequence[Words], texts: Sequence[str]) -> Sequence[Item[str]]:
        if texts[:1] == ["RANGE"] or "ZIP_LISTS" in texts:
            if not all(re.fullmatch(r"[0-9]{1,3}", text) for text in texts[1:]) or not texts[1:]:
                return [Item(UNKNOWN, self.at, None)]
            first, last = (0, int(texts[1])) if len(texts) == 2 else map(int, texts[1:3])
            return [Item(str(number), self.at) for number in range(first, last + 1)]
        if texts[:1] != ["IN"]:
            return self._or_any(Words.chained(values))
        lists, mode = [], "ITEMS"
        for value, text in zip(values[1:], texts[1:], strict=True):
            if text in ("LISTS", "ITEMS"):
                mode = text
            else:
                lists.append(self.variables.get(text) if mode == "LISTS" else value)
        return self._or_any(Words.chained(lists))

    def _or_any(self, values: Words) -> Sequence[Item[str]]:
        """A list that is empty only by default, such as that of the GPUs, may hold anything."""
        return values.items or ([] if values.fixed else [Item(UNKNOWN, self.at, False)])

    def _is_worth_calling(self, name: str, values: Sequence[Words]) -> bool:
        """A helper that only computes, and has cost much already, counts as an unknown command."""
        if self._running[name] > (0 if any(UNKNOWN in v.text() for v in values) else 2):
            return False  # a recursion on what we do not know has no end
        if self._spent[name] < _MOST_STEPS_IN_A_HELPER or self._builds(name, set()):
            return True
        texts = (item.value for value in values for item in value.items)
        return any(may_be_gpu_file(text) or vendor_of_switch(text) for text in texts)

    def _builds(self, name: str, seen: set[str]) -> bool:
        if name not in self._definitions or name in seen:
            return name.startswith(("add_", "target_", "include_d", "option"))
        seen.add(name)
        called = {command.name for command in flattened(self._definitions[name][2])}
        return any(self._builds(each, seen) for each in called)

    def _outputs(self, name: str) -> list[str]:
        definition, _, body, _ = self._definitions[name]
        is_macro = definition.name == "macro"
        sets = (c.arguments for c in flattened(body) if c.name == "set" and c.arguments)
        return [each[0].text for each in sets if is_macro or each[-1].text == "PARENT_SCOPE"]

    def _call(self, name: str, values: Sequence[Words]) -> Exit | None:
        command, parameters, body, path = self._definitions[name]
        variables, is_macro = self.variables, command.name == "macro"
        bound = dict(zip(parameters, [*values, *[NO_WORDS] * len(parameters)], strict=False))
        bound |= {f"ARGV{number}": value for number, value in enumerate(values[:10])}
        bound |= {"ARGV": Words.chained(values), "ARGN": Words.chained(values[len(parameters) :])}
        bound["ARGC"] = Words.of([str(len(values))], self.at, all(v.fixed for v in values))
        bound["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = Words.of(
            [absolute("..", absolute(path))], self.at
        )
        self.handle(item.value for item in bound["ARGV"].items)
        scope, run = variables.scope, partial(self._block, body, path)
        with self.called():
            if is_macro:
                around, variables.parameters = variables.parameters, bound
                ended = run()
                variables.parameters = around
                return ended
            around, variables.parameters = variables.parameters, {}
            variables.scope = self.table({OUTER: scope, **bound})
            ended = self.until(Exit.RETURN, run)
            variables.scope, variables.parameters = scope, around
            return ended

    # Commands

    def _command(self, command: Command, path: str) -> Exit | None:
        name = command.name
        if name == "message":
            mode = command.arguments[0].text if command.arguments else ""
            return self.refusal() if mode in ("FATAL_ERROR", "SEND_ERROR") else None
        if name in ("return", "break", "continue"):
            for each in command.arguments[1:]:
                self.variables.set_outside(each.text, self.variables.get(each.text))
            return Exit[name.upper()]
        if name == "include_guard" and command.arguments:
            self._guarded.add(path)
        if _IGNORED.fullmatch(name):
            return None
        values = self.variables.arguments(command.arguments, path)
        if name in self._definitions:
            if "hipify" in name:
                self.result.hipifies = self.at
            if self._is_worth_calling(name, values):
                before = self.steps
                self._running[name] += 1
                ended = self._call(name, values)
                self._running[name] -= 1
                self._spent[name] += self.steps - before
                return ended
            for variable in self._outputs(name):
                self.variables.set(variable, Words.of([UNKNOWN], self.at))
        texts = [value.text() for value in values]
        if name in ("include", "add_subdirectory") and values:
            read = self._include if name == "include" else self._subdirectory
            return self.loop(values[0].items, lambda item: read(item.value))
        is_computed = name in _COMPUTED and len(values) > (name != "separate_arguments")
        if is_computed and getattr(self._computing, name)(values, texts):
            return None
        if values and not (self._sets(name, values, texts) or self._describes(name, values, texts)):
            self._unknown(name, values, texts)
        return None

    def _subdirectory(self, name: str) -> Exit | None:
        folder = absolute(name, self.folder)
        if _SIDE_FOLDER.search(posixpath.basename(folder)) and not self._may_hold_kernels(folder):
            self.result.passed_over.add(f"{in_tree(folder)}/")
            return None
        return self._directory(folder)

    def _may_hold_kernels(self, folder: str) -> bool:
        if self.disk.glob(f"{folder}/**/*.cu") or self.disk.glob(f"{folder}/**/*.hip"):
            return True
        return self.is_sure and bool(
            _NAMES_A_GPU.search(self.disk.text(f"{folder}/CMakeLists.txt") or "")
        )

    def _sets(self, name: str, values: Sequence[Words], texts: list[str]) -> bool:
        variables = self.variables
        match name, texts:
            case "set", [variable, *_, "PARENT_SCOPE"]:
                self.handle(item.value for value in values for item in value.items)
                variables.set_outside(variable, Words.chained(values[1:-1]))
            case "set", [variable, *rest] if "CACHE" in rest:
                end = texts.index("CACHE")
                is_forced = "FORCE" in texts[end:] or "INTERNAL" in texts[end:]
                self.offer((variable, word) for word in re.findall(r"\w+", " ".join(texts[end:])))
                self._cache(variable, Words.chained(values[1:end]), is_forced=is_forced)
            case "set", [variable, *_]:
                value = Words.chained(
                    [each for each in values[1:] if each is not UNSET or len(values) == 2]
                )
                self.handle(item.value for item in value.items)
                variables.set(variable, value)
            case "unset", [variable, *rest]:
                if not rest:
                    variables.unset(variable)
            case "option", [variable, *_]:
                default = values[2] if values[2:] else Words.of(["OFF"], self.at)
                self._cache(variable, default)
                if self.is_sure and UNKNOWN not in default.text():
                    self.result.defaults.setdefault(variable, is_true(default.text()))
            case "cmake_dependent_option", [variable, _, _, depends, _]:
                parts = [next(commands(f"if({each})")) for each in depends.split(";")]
                truth = ALWAYS
                for part in parts:
                    truth &= Condition(self, part.arguments).truth()
                offered = partial(variables.set, variable, Words(values[2].items, False))
                self.branch(truth, offered, partial(variables.set, variable, values[4]))
            case "cmake_parse_arguments", ["PARSE_ARGV", first, _, _, _, _] if (
                first in "0123456789"
            ):
                given = variables.arguments([Argument("${ARGV}", "plain", 0, 0, 1)], self.at.path)
                self._parse_arguments(texts[2:], given[int(first or 0) :])
            case "cmake_parse_arguments", [_, _, _, _, *_]:
                self._parse_arguments(texts, values[4:])
            case _:
                return False
        return True

    def _cache(self, name: str, value: Words, *, is_forced: bool = False) -> None:
        cache = self.variables.cache
        if is_forced or cache.get(name) is None:
            is_path = value.fixed and value.text().startswith(ROOT)
            self.assign(cache, name, value if is_forced or is_path else Words(value.items, False))

    def _parse_arguments(self, texts: Sequence[str], values: Sequence[Words]) -> None:
        prefix, flags, single, several = texts[0], *(each.split(";") for each in texts[1:4])
        found: dict[str, list[Words]] = {key: [] for key in (*single, *several)}
        found |= {key: [Words.of(["FALSE"], self.at)] for key in flags}
        current = rest = found["UNPARSED_ARGUMENTS"] = []
        for value in values:
            text = value.items[0].value if value.items else None
            if text in flags:
                found[str(text)], current = [Words.of(["TRUE"], self.at, value.fixed)], rest
            elif text in found:
                current = found[str(text)]
                current += [Words(value.items[1:], False)] * (len(value.items) > 1)
            else:
                current.append(value)
        for key, parts in found.items():
            if parts:
                self.variables.set(f"{prefix}_{key}", Words.chained(parts))
            else:
                self.variables.unset(f"{prefix}_{key}")

    def _describes(self, name: str, values: Sequence[Words], texts: list[str]) -> bool:
        """The commands that describe the project and its targets."""
        targets = self.targets
        if name in ("project", "enable_language", "find_package"):
            self._needs(name, texts)
        elif _ADDS_A_TARGET.fullmatch(name):
            targets.add(name, values, texts)
        elif key := PROPERTIES.get(name.removeprefix("target_").removeprefix("add_")):
            if name.startswith("target_"):
                targets.add_to(texts[0], key, values[1:])
            else:
                targets.extend(self.directory.properties, key, values)
        elif (
            name in ("set_target_properties", "set_source_files_properties")
            and "PROPERTIES" in texts
        ):
            end = texts.index("PROPERTIES")
            for key, value in zip(texts[end + 1 :: 2], values[end + 2 :: 2], strict=False):
                targets.set_property(
                    "TARGET" if "target" in name else "SOURCE", values[:end], key, [value]
                )
        elif name in ("set_property", "get_property") and "PROPERTY" in texts[:-1]:
            self._property(name, values, texts)
        elif name == "get_target_property" and len(texts) == 3:
            found = targets.get_property(texts[1], texts[2])
            self.variables.set(texts[0], found or Words.of([UNKNOWN], self.at))
        elif name == "configure_file" and len(texts) > 1 and is_header(texts[1]):
            self._configure(absolute(texts[0], self.folder), texts[1], "@ONLY" in texts)
        else:
            return False
        return True

    def _needs(self, command: str, texts: Sequence[str]) -> None:
        if command == "project":
            for prefix in ("PROJECT", texts[0]):
                self._set_folders(prefix)
            self._set_texts({"PROJECT_NAME": texts[0]})
            if self.variables.raw("CMAKE_PROJECT_NAME") is None:
                self._set_texts({"CMAKE_PROJECT_NAME": texts[0]})
            self._cache(f"{texts[0]}_SOURCE_DIR", Words.of([self.folder], self.at), is_forced=True)
        is_package = command == "find_package"
        self.finds_pytorch |= is_package and texts[0] == "Torch"
        self.enables_hip |= not is_package and "HIP" in texts
        for word in texts[:1] if is_package else texts[command == "project" :]:
            vendor = _TOOLKITS.get(word.lower())
            is_needed = self.is_sure and (not is_package or "REQUIRED" in texts)
            if vendor is Vendor.AMD or (vendor and is_needed):
                self.result.toolkits.setdefault(vendor, self.at)

    def _property(self, name: str, values: Sequence[Words], texts: list[str]) -> None:
        end = texts.index("PROPERTY")
        key, given = texts[end + 1], values[end + 2 :]
        if name == "get_property":
            found = self._globals.get(key) or UNSET if texts[1] == "GLOBAL" else None
            self.variables.set(texts[0], found or Words.of([UNKNOWN], self.at))
        elif texts[0] == "GLOBAL":
            old = self._globals.get(key) if "APPEND" in texts[:end] else None
            self.assign(self._globals, key, Words.chained([old or NO_WORDS, *given]))
        elif texts[0] == "CACHE":
            self.offer((texts[1], word) for word in texts[end + 2 :])
        else:
            self.targets.set_property(texts[0], values[1:end], key, given)

    def _configure(self, template: str, output: str, only_at: bool) -> None:
        text, path = self.disk.text(template), in_tree(template)
        if text and path:
            self.spend(len(text) // 50)
            built_in = BUILD + self.folder.removeprefix(ROOT)
            header = configured(text, self.variables, only_at=only_at)
            self.result.headers[absolute(output, built_in)] = path, header

    def _unknown(self, name: str, values: Sequence[Words], texts: Sequence[str]) -> None:
        """It may compile the sources that it is given, or hand them back in a variable."""
        given = Words.chained(values)
        sources = Words(tuple(item for item in given.items if may_be_gpu_file(item.value)), False)
        self.mention((item.value for item in sources.items), self.folder)
        if "hipify" in name or any("hipify" in text.lower() for text in texts):
            self.result.hipifies = self.at
        outputs = [after for key, after in pairwise(texts) if key in _OUTPUTS]
        if name.startswith(("find_", "try_", "get_")) and not sources.items:
            outputs.append(texts[0])
        for text in filter(str.isidentifier, texts):
            old = self.variables.raw(text)
            if text in outputs:
                tool = self.has_tool(" ".join(texts[1:3])) if name == "find_program" else None
                found = UNKNOWN if tool is None else text.lower() if tool.usual else ""
                self.variables.set(text, Words.of([found], self.at))
            elif old is not None and old.fixed and name not in _COMPUTED:
                self.variables.set(text, Words(old.items, False))
            elif old is None and sources.items and text == texts[-1]:
                self.variables.set(text, sources)
