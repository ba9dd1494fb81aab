"""`make GPU=amd`. A line with nvcc's flags or libraries gets a twin, and NVIDIA's stays."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from waveport.port.builds import flags
from waveport.port.builds.edited import EditedBuild, in_style_of, turns_cuda_on
from waveport.port.builds.flags import Sources
from waveport.project.buildfiles.make.syntax import Line, lines
from waveport.verify.project_build import ProjectBuild

NAMES = ("GNUmakefile", "makefile", "Makefile")

_BOM = "\xef\xbb\xbf"  # make skips it only at the start of a file
_MARK = re.compile(r"# For AMD GPUs: make (\w+)=amd")
_KNOWS_AMD = re.compile(r"(?i)\bhipcc\b|amdclang|offload-arch")
_REFERENCE = re.compile(r"\$[({](\w+)[:)}]")
_NVCC = re.compile(
    r"""\$\(shell\s+(?:which|command\s+-v)\s+nvcc\b[^()]*\)
      | (?<![^\s=@;&|(])"?(?:[^\s="@;&|]*/)?nvcc"?(?![^\s)])""",
    re.VERBOSE,
)
_STARTS_A_COMMAND = re.compile(r"(?:^|[;&|\n]|\b(?:s?ccache|time|do|then|else))[\s@+\\-]*$")
_HOST_COMPILER = re.compile(
    r"^\t[@+-]*(?:\$[({](\w+)[)}]|((?:g|clang|c|mpic)\+\+|gcc|cc|clang)(?:-\d+)?)(?=\s)"
)
_HOST_VARIABLES = re.compile(
    r"CX{2}|G?CC|CPP|GXX|\w*COMPILER|HOST_?C(?:C|XX)|MPIC(?:C|XX)|LD|LINK(?:ER)?"
)
_DEVICE_LINK = re.compile(r"\s-(?:dlink|-device-link)\s")
_OUTPUT = re.compile(r"\s(?:-o|--output-file)\s*(\S+)")
_WANTS_CUDA = re.compile(r"(?i)\$\(error\b.*(?:nvcc|cuda(?![a-z])|compute.capab)")
_SWITCH = re.compile(r"\(\s*\$[({](\w+)[)}]\s*,\s*(1|yes|true|on|ON|YES|TRUE)\s*\)")
_IS_EMPTY = re.compile(r"\(\s*\$[({](\w+)[)}]\s*,\s*\)")
_UNPORTED_LIBRARY = re.compile(r"\s-l(cudnn\w*|cutensor|nvinfer\w*|npp\w+|cupti|nvjpeg)\b")


def edit(
    root: str,
    read: Callable[[str], str],
    present: Iterable[str],
    sources: Sources,
    result: EditedBuild,
) -> None:
    """Edits the makefile at `root`, and those that it includes."""

    def saved(path: str) -> str:
        return result.texts.get(path) or read(path)

    texts = _with_includes(root, lambda path: saved(path).removeprefix(_BOM), list(present))
    whole = "\n".join(texts.values())
    sources, marked = sources.built_by(whole), _MARK.search(texts[root])
    if _KNOWS_AMD.search(whole) and not _MARK.search(whole):
        result.note(root, 1, "This makefile has an AMD build of its own", "It was left as it is.")
        return
    makefile = _Makefile(
        texts, marked[1] if marked else _free_name(whole, "GPU", "GPU_VENDOR"), sources
    )
    if not makefile.runs_nvcc:
        if "$(MAKE)" in whole or re.search(r"\bmake\s+-C\b", whole):
            result.builds.append(ProjectBuild("make", root))
        return
    for path in texts:
        texts[path] = makefile.edited(path, result)
    if not marked:
        texts[root] = makefile.framed(texts[root], "\n".join(texts.values()))
    result.texts |= {p: _BOM * saved(p).startswith(_BOM) + text for p, text in texts.items()}
    option = f"{makefile.switch}=amd"
    result.builds.append(ProjectBuild("make", root, option, makefile.settings))


def _with_includes(root: str, read: Callable[[str], str], present: list[str]) -> dict[str, str]:
    texts, pending = {root: read(root)}, [root]
    while pending:
        for line in lines(texts[pending.pop()]):
            for name in line.right.split() if line.kind == "include" else ():
                path = posixpath.normpath(posixpath.join(root, "..", name))
                if "$" in name:  # the folder is in a variable
                    ending = "/" + re.split(r"[)}]/?", name)[-1]
                    path = next((p for p in present if f"/{p}".endswith(ending)), path)
                if path in present and path not in texts:
                    texts[path] = read(path)
                    pending.append(path)
    return texts


def _free_name(text: str, *names: str) -> str:
    """The first that the makefile does not use as a variable."""
    used = {*_REFERENCE.findall(text), *re.findall(r"(?m)^\s*(?:ifn?def\s+)?(\w+)", text)}
    return next((name for name in names if name not in used), names[-1])


class _Makefile:
    def __init__(self, texts: Mapping[str, str], switch: str, sources: Sources) -> None:
        self.switch = switch
        self._texts = dict(texts)
        self._sources = sources
        self._lines = {path: list(lines(text)) for path, text in texts.items()}
        self._all = [line for each in self._lines.values() for line in each]
        assignments = [line for line in self._all if line.kind == "assignment"]
        self._compilers = {line.left for line in assignments if _runs_nvcc(line.right)}
        for _ in range(3):  # as in CC = $(NVCC)
            self._compilers |= {line.left for line in assignments if self._calls(line.right)}
        commands = [line.right for line in self._all if line.kind == "recipe"]
        self._nvcc_commands = [text for text in commands if self._is_nvccs(text)]
        self._literal = _free_name("\n".join(texts.values()), "NVCC", "GPU_COMPILER")
        self._flag_variables = self._reaching_nvcc(assignments)
        self._links_on_host = sources.links_device_code and any(map(_DEVICE_LINK.search, commands))

    @property
    def runs_nvcc(self) -> bool:
        return bool(self._nvcc_commands or self._compilers)

    @property
    def settings(self) -> tuple[str, ...]:
        """Where CUDA itself is an option."""
        found = {}
        for line in (line for line in self._all if line.kind == "conditional"):
            test = _SWITCH.fullmatch(line.right) if line.left == "ifeq" else None
            name, value = test.groups() if test else (line.right * (line.left == "ifdef"), "1")
            if name != self.switch and turns_cuda_on(name):
                found[name] = f"{name}={value}"
        return tuple(found.values())

    def _calls(self, text: str) -> bool:
        first = _REFERENCE.match(text.lstrip("@+- \t"))
        return bool(first and first[1] in self._compilers)

    def _is_nvccs(self, command: str) -> bool:
        return _runs_nvcc(command) or not self._compilers.isdisjoint(_REFERENCE.findall(command))

    def _reaching_nvcc(self, assignments: list[Line]) -> set[str]:
        """The variables whose words nvcc gets."""
        found = {name for text in self._nvcc_commands for name in _REFERENCE.findall(text)}
        found |= self._compilers
        if not self._compilers.isdisjoint(("CC", "CXX")):
            found |= {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"}
        while True:
            values = (line.right for line in assignments if line.left in found)
            more = {name for value in values for name in _REFERENCE.findall(value)} - found
            if not more:
                return found
            found |= more

    def edited(self, path: str, result: EditedBuild) -> str:
        text = self._texts[path]
        pieces, position = [], 0
        for start, end, amd, nvidia in self._twins(path, result):
            pieces.append(text[position:start])
            position = end
            if amd == nvidia:
                pieces.append(nvidia)
                continue
            opening = (
                f"ifeq ($({self.switch}),amd)\n{amd}else\n"
                if amd
                else f"ifneq ($({self.switch}),amd)\n"
            )
            pieces += in_style_of(text, opening), nvidia, in_style_of(text, "endif\n")
        return "".join([*pieces, text[position:]])

    def _twins(self, path: str, result: EditedBuild) -> list[tuple[int, int, str, str]]:
        """Each stretch that changes, with its text for AMD and for NVIDIA."""
        text = self._texts[path]
        found: list[tuple[int, int, str, str]] = []
        for line in self._not_yet_ported(self._lines[path]):
            written = text[line.start : line.end]
            written += in_style_of(text, "\n") * (not written.endswith("\n"))
            nvidia = self._with_variables(written) if line.kind == "recipe" else written
            amd = self._for_amd(line, nvidia)
            if library := _UNPORTED_LIBRARY.search(amd):
                hint = "An AMD build must leave out the code that needs it."
                result.note(path, line.line, f"`{library[1]}` has no drop-in counterpart", hint)
            if (
                amd != nvidia
                and found
                and found[-1][1] == line.start
                and found[-1][2] != found[-1][3]
            ):
                start, _, earlier_amd, earlier_nvidia = found.pop()
                found.append((start, line.end, earlier_amd + amd, earlier_nvidia + nvidia))
            elif amd != nvidia or nvidia.rstrip() != written.rstrip():
                found.append((line.start, line.end, amd, nvidia))
        return found

    def _not_yet_ported(self, every: list[Line]) -> Iterator[Line]:
        """Nor those that AMD's build does not reach: for Windows, or for want of a compiler."""
        around: list[Line] = []
        in_else: list[bool] = []
        for line in every:
            if line.kind != "conditional":
                if not any(map(self._is_set_aside, around, in_else)):
                    yield line
            elif line.left.startswith("if"):
                around.append(line)
                in_else.append(False)
            elif around and line.left == "else":
                in_else[-1] = True
            elif around:
                del around[-1], in_else[-1]

    def _is_set_aside(self, test: Line, in_else: bool) -> bool:
        on_windows = "Windows_NT" in test.right and (test.left == "ifeq") != in_else
        absent = _IS_EMPTY.fullmatch(test.right) if test.left == "ifeq" and not in_else else None
        lacks_nvcc = absent is not None and absent[1] in self._compilers
        return on_windows or lacks_nvcc or test.right == f"($({self.switch}),amd)"

    def _with_variables(self, command: str) -> str:
        """A program that is spelled out becomes a variable, so that most recipes need no twin."""
        command = _with_nvcc_as(f"$({self._literal})", command)
        host = _HOST_COMPILER.match(command)
        if host and host[2] and self._sources.has_host_code and "HIP_HOST_FLAGS" not in command:
            return f"{host[0]} $(HIP_HOST_FLAGS){command[host.end() :]}"
        return command

    def _for_amd(self, line: Line, written: str) -> str:
        if line.kind == "expression" and _WANTS_CUDA.search(written):
            return ""
        is_command = line.kind == "recipe"
        for_nvcc = self._is_nvccs(line.right) if is_command else line.left in self._flag_variables
        if is_command and for_nvcc and _DEVICE_LINK.search(written):
            # clang links the device code together with the program.
            output = _OUTPUT.search(written)
            return f"\t$(HIPCC) -x c -c /dev/null -o {output[1] if output else 'a_dlink.o'}\n"
        new = flags.with_rocm_libraries(written, self._sources, "$(HIP_RUNTIME)")
        if for_nvcc or (not is_command and flags.is_for_nvcc(written)):
            new = flags.for_clang(new)
        host = _HOST_COMPILER.match(new) if is_command and not for_nvcc else None
        if host and self._links_on_host and not re.search(r"\s-c\s", new):
            is_compiler = host[2] or _HOST_VARIABLES.fullmatch(host[1])
            new = f"\t$(HIP_COMPILER) --hip-link{new[host.end() :]}" if is_compiler else new
        if line.kind == "assignment" and _runs_nvcc(line.right):
            name, _, value = new.partition("=")
            name = name.removesuffix("?")  # the environment's would be nvcc
            new = f"{name}={_with_nvcc_as('$(HIP_COMPILER)', value)}"
        if new == written:
            return written
        code = re.sub(
            r"(?m)^[ \t]*\\\r?\n", "", new if is_command else re.sub(r"[ \t]*(?<!\\)#.*", "", new)
        )
        return "" if re.search(r"\+=[\s\\]*$", code) else code

    def framed(self, root: str, whole: str) -> str:
        """With AMD's variables above the makefile's own lines, and the host's flags below."""
        targets = " ".join(self._sources.targets)
        compiler = (
            f"$(HIPCC) $(AMDGPU_TARGETS:%=--offload-arch=%) {flags.relocatable(self._sources)}"
        )
        amd = ["HIPCC ?= hipcc", f"AMDGPU_TARGETS ?= {targets}"]
        amd.append(f"HIP_COMPILER = {compiler}".rstrip())
        if "$(HIP_RUNTIME)" in whole:
            amd.append("HIP_RUNTIME = -L$(ROCM_PATH)/lib -Wl,-rpath,$(ROCM_PATH)/lib -lamdhip64")
        hosts = self._host_variables() if self._sources.has_host_code else []
        if hosts or "$(HIP_HOST_FLAGS)" in whole:
            amd.append("HIP_HOST_FLAGS = -D__HIP_PLATFORM_AMD__ -idirafter $(ROCM_PATH)/include")
        if any("ROCM_PATH" in line for line in amd):
            amd.insert(0, "ROCM_PATH ?= /opt/rocm")
        if any(_runs_nvcc(command) for command in self._nvcc_commands):
            amd += (
                f"{self._literal} = $(HIP_COMPILER)",
                "else",
                f"{self._literal} = {self._spelled_nvcc()}",
            )
        test = f"ifeq ($({self.switch}),amd)"
        top = "\n".join([f"# For AMD GPUs: make {self.switch}=amd", test, *amd, "endif\n\n"])
        bottom = "\n".join(
            ["", test, *(f"override {name} += $(HIP_HOST_FLAGS)" for name in hosts), "endif\n"]
        )
        heading = re.match(r"(?:#.*\n)+[ \t\r]*\n", root)
        start = heading.end() if heading else 0
        ending = ("\n" * (not root.endswith("\n")) + bottom) * bool(hosts)
        return root[:start] + in_style_of(root, top) + root[start:] + in_style_of(root, ending)

    def _spelled_nvcc(self) -> str:
        return next(use[0] for text in self._nvcc_commands for use in _uses_of_nvcc(text))

    def _host_variables(self) -> list[str]:
        """make's own rules use CC and CXX, whether or not a recipe names them."""
        commands = (
            _HOST_COMPILER.match(f"\t{line.right}") for line in self._all if line.kind == "recipe"
        )
        named = {match[1] for match in commands if match and match[1]}
        compilers = {name for name in named if _HOST_VARIABLES.fullmatch(name) and name[0] != "L"}
        return sorted({*compilers, "CC", "CXX"} - self._compilers)


def _uses_of_nvcc(text: str) -> Iterator[re.Match[str]]:
    """Where it is the program, and not a word in a message."""
    return (use for use in _NVCC.finditer(text) if _STARTS_A_COMMAND.search(text[: use.start()]))


def _runs_nvcc(text: str) -> bool:
    return any(_uses_of_nvcc(text))


def _with_nvcc_as(program: str, text: str) -> str:
    for use in reversed(list(_uses_of_nvcc(text))):
        text = text[: use.start()] + program + text[use.end() :]
    return text
