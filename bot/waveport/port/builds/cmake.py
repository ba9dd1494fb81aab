"""`cmake -DUSE_HIP=ON`. One included file holds most of it, and stands in for CUDA's targets."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from waveport.port.builds import flags
from waveport.port.builds.edited import EditedBuild, in_style_of, turns_cuda_on
from waveport.port.builds.flags import Sources
from waveport.project.buildfiles.cmake.syntax import Command, commands
from waveport.vendors.nvcc_flags import LINK_LIBRARIES, RELOCATABLE
from waveport.verify.project_build import ProjectBuild

NAME = "CMakeLists.txt"

_MARK = re.compile(r"# For AMD GPUs: cmake -D(\w+)=ON")
_KNOWS_AMD = re.compile(r"(?i)(?:enable_language|find_package)\s*\(\s*hip\b|CMAKE_HIP_|\bhipcc\b")
_LANGUAGE = "${GPU_LANGUAGE}"
_NAMES_A_LANGUAGE = ("project", "enable_language", "check_language")
_IN_ARGUMENTS = re.compile(r"(LANGUAGE\s+\"?|_LANG(?:UAGE|_AND_ID):(?:\w+,)*)CUDA\b")
_SETS_FLAGS = re.compile(
    r"set|list|string|add_(definitions|\w+_options)|target_\w+_options|set_\w*propert\w+|cuda_add_\w+|target_link_libraries"
)
_CUDA_FLAGS = re.compile(r"CMAKE_CUDA_FLAGS\w*")
_EMPTIED = re.compile(r"\$<\$<COMPILE_LANG[^>]*>:[\s;]*>")
_FOR_CUDA_ALONE = re.compile(r"\$<\$<COMPILE_LANG\w+:CUDA\b[^>]*>:[^<>]*>")
_KEYWORDS = ("APPEND", "BEFORE", "PRIVATE", "PUBLIC", "INTERFACE")
_CUDA_VERSION = re.compile(r"CUDA\w*_VERSION|CUDA_COMPILER_ID|CUDA_ARCHITECTURES")
# FindCUDA's commands. They take nvcc's flags from a variable.
_FIND_CUDA = """
function(cuda_add_target kind target)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" OPTIONS)
  cmake_language(CALL add_${kind} ${target} ${given_UNPARSED_ARGUMENTS})
  string(JOIN " " options ${CUDA_NVCC_FLAGS} ${given_OPTIONS})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:${options}>")
  string(REGEX MATCHALL "-fopenmp|-pthread" linked "${CMAKE_CXX_FLAGS} ${options}")
  target_link_options(${target} PRIVATE ${linked})
endfunction()
function(cuda_add_executable)
  cuda_add_target(executable ${ARGV})
endfunction()
function(cuda_add_library)
  cuda_add_target(library ${ARGV})
endfunction()
function(cuda_include_directories)
  include_directories(${ARGV})
endfunction()
function(cuda_add_cublas_to_target target)
  target_link_libraries(${target} -L${ROCM_PATH}/lib hipblas)
endfunction()
"""


def edit(
    texts: Mapping[str, str], scope: Sequence[str], sources: Sources, result: EditedBuild
) -> None:
    """`texts` has the CMake files of the ported sources. `scope` has those that begin a build."""
    whole = "\n".join(texts.values())
    sources = sources.built_by(whole)
    module = next((path for path, text in texts.items() if _MARK.match(text)), None)
    if not module and _KNOWS_AMD.search(whole):
        result.note(
            scope[0], 1, "This project has an AMD build of its own", "It was left as it is."
        )
        return
    if not re.search(r"\bCUDA|\bcuda_add_", whole):
        return
    marked = _MARK.match(texts[module]) if module else None
    option = (
        marked[1]
        if marked
        else next(n for n in ("USE_HIP", "USE_AMD_GPU", "CUDA_AS_HIP") if n not in whole)
    )
    if not module:
        folder = posixpath.commonpath([posixpath.dirname(f"/{path}") for path in scope]).lstrip("/")
        home = posixpath.join(folder, "cmake")
        folder = home if any(path.startswith(f"{home}/") for path in texts) else folder
        module = posixpath.join(folder, "hip.cmake")
        while module in texts:
            module = module.replace(".cmake", "_port.cmake")
        result.texts[module] = _module(whole, option, sources)
    for path, text in texts.items():
        if path != module:
            relative = posixpath.relpath(f"/{module}", posixpath.dirname(f"/{path}"))
            include = f"include(${{CMAKE_CURRENT_LIST_DIR}}/{relative})"
            result.texts[path] = _Script(text, option, sources).edited(
                include, is_root=path in scope
            )
    for path in scope:
        result.builds.append(ProjectBuild("cmake", path, f"{option}=ON", _settings(texts[path])))


def _settings(text: str) -> tuple[str, ...]:
    """Where CUDA itself is an option that is off."""
    options = (
        each.arguments for each in commands(text) if each.name == "option" and each.arguments
    )
    return tuple(
        f"{name.text}=ON"
        for name, *rest in options
        if turns_cuda_on(name.text)
        if len(rest) < 2 or rest[1].text.upper() in ("OFF", "FALSE", "NO", "0")
    )


def _module(whole: str, option: str, sources: Sources) -> str:
    """With stand-ins for only those of CUDA's targets and variables that the project names."""
    words = set(re.findall(r"[\w:-]+", whole))
    variables = {name: "TRUE" for name in ("CUDA_FOUND", "CUDAToolkit_FOUND") if name in words}
    for name in words & {
        "CUDA_INCLUDE_DIRS",
        "CUDAToolkit_INCLUDE_DIRS",
        "CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES",
    }:
        variables[name] = '"${ROCM_PATH}/include"'
    targets = {
        word for word in words if word.removeprefix("CUDA::") in LINK_LIBRARIES and "::" in word
    }
    for command in commands(whole):
        if command.name in ("target_link_libraries", "link_libraries", "find_library", "set"):
            names = {argument.text for argument in command.arguments[1:]}
            targets |= names.intersection(LINK_LIBRARIES) - {"toolkit"}
    for name in sorted(words):
        legacy = re.fullmatch(r"CUDA_(?:(\w+)_)?LIBRAR(?:Y|IES)", name)
        library = next(
            (
                each
                for each in LINK_LIBRARIES
                if legacy and each.lower() == (legacy[1] or "cudart").lower()
            ),
            None,
        )
        if library:
            variables[name] = f"CUDA::{library}"
            targets.add(variables[name])
    is_legacy = bool(re.search(r"(?i)\bcuda_add_", whole))
    libraries = "".join(_stand_in(target, sources) for target in sorted(targets))
    standard = max(
        [17, *map(int, re.findall(r"(?:CUDA_STANDARD\s+\"?|cuda_std_)([12]\d)\b", whole))]
    )
    relocatable = "".join(
        f"    set_property(TARGET ${{target}} APPEND PROPERTY {step}_OPTIONS "
        f"$<$<{step}_LANGUAGE:HIP>:{RELOCATABLE}>)\n"
        for step in ("COMPILE", "LINK")
    )
    text = Path(__file__).with_name("hip.cmake").read_text(encoding="ascii")
    for name, value in {
        "OPTION": option,
        "TARGETS": ";".join(sources.targets),
        "VARIABLES": "".join(f"set({name} {value})\n" for name, value in sorted(variables.items())),
        "LIBRARIES": "\n" * bool(libraries) + libraries + _FIND_CUDA * is_legacy,
        "STANDARD": str(standard),
        "RELOCATABLE": relocatable * sources.links_device_code,
    }.items():
        text = text.replace(f"@{name}@", value)
    return text


def _stand_in(target: str, sources: Sources) -> str:
    lines = f"add_library({target} INTERFACE IMPORTED GLOBAL)\n"
    name = target.removeprefix("CUDA::")
    # Each of CUDA's brings its runtime along.
    libraries = dict.fromkeys(filter(None, (sources.library(name), "amdhip64")))
    lines += f'target_link_directories({target} INTERFACE "${{ROCM_PATH}}/lib")\n'
    return lines + f"target_link_libraries({target} INTERFACE {' '.join(libraries)})\n"


def _passes_no_flag(text: str) -> bool:
    """Whether the command only names its target or variable, as `set(A "${A}")` does."""
    command = next(commands(text))
    words = [word for each in command.arguments for word in re.findall(r"[^\s;]+", each.text)]
    words = [word for word in takewhile("CACHE".__ne__, words) if word not in _KEYWORDS]
    if command.name.startswith("add_"):
        return not words
    return all(word == f"${{{words[0]}}}" for word in words[1:])


class _Script:
    def __init__(self, text: str, option: str, sources: Sources) -> None:
        self._text = text
        self._option = option
        self._sources = sources
        self._commands = list(commands(text))

    def edited(self, include: str, *, is_root: bool) -> str:
        text, pieces, position = self._text, list[str](), 0
        wants_include, for_nvidia, is_open = include not in text, f"if(NOT {self._option})", False
        for index, command in self._not_yet_ported():
            written = text[command.start : command.end]
            indent = re.sub(
                r"\S", " ", text[text.rfind("\n", 0, command.start) + 1 : command.start]
            )
            new = self._ported(index, written)
            if wants_include and command.name == "project" and (is_root or new != [written]):
                new, wants_include = [include, *new], False
            if new != [written]:
                indent = indent if command.line > 1 else ""
                gap, newline = text[position : command.start], in_style_of(text, f"\n{indent}")
                if is_open and new[0] == for_nvidia and gap == newline:  # neighbours share one
                    pieces[-1], new = pieces[-1].removesuffix(f"{newline}endif()"), new[1:]
                else:
                    is_open = new[0] == for_nvidia
                pieces += gap, newline.join(new)
                position = command.end
        return "".join([*pieces, text[position:]])

    def _not_yet_ported(self) -> Iterator[tuple[int, Command]]:
        around: list[bool] = []  # for each open `if`, whether it is ours
        for index, command in enumerate(self._commands):
            words = [argument.text for argument in command.arguments]
            if command.name == "if":
                around.append(words in ([self._option], ["NOT", self._option]))
            if not any(around) and self._option not in words:
                yield index, command
            if command.name == "endif" and around:
                around.pop()

    def _ported(self, index: int, written: str) -> list[str]:
        """The lines that take the command's place."""
        command = self._commands[index]
        words = [argument.text for argument in command.arguments]
        first = words[0] if words else ""
        if command.name in _NAMES_A_LANGUAGE:
            for argument in reversed(command.arguments[command.name == "project" :]):
                if argument.text == "CUDA":
                    start, end = argument.start - command.start, argument.end - command.start
                    written = written[:start] + _LANGUAGE + written[end:]
            return [written]
        if command.name in ("if", "elseif"):
            return [self._condition(index, written)]
        if command.name == "find_package" and first == "CUDA":
            return self._either("enable_language(HIP)", written)
        is_cudas_own = command.name == "find_package" and first in (
            "CUDAToolkit",
            "Thrust",
            "CUB",
            "CCCL",
        )
        picks_architectures = (
            command.name == "cuda_select_nvcc_arch_flags" or "select_compute_arch" in first
        )
        if is_cudas_own or picks_architectures:
            return self._either("", written)
        if command.name == "find_library" and (
            names := [w for w in words[1:3] if w in LINK_LIBRARIES]
        ):
            return self._either(f"set({first} {names[0]})", written)
        both = _IN_ARGUMENTS.sub(lambda match: match[1] + _LANGUAGE, written)
        both = re.sub(r"\bcuda_std_(?=\d)", "${gpu_language}_std_", both)
        if not _SETS_FLAGS.fullmatch(command.name):
            return [both]
        return self._with_flags(index, written, both)

    def _with_flags(self, index: int, written: str, both: str) -> list[str]:
        named = [argument.text for argument in self._commands[index].arguments[:2]]
        if any(map(_CUDA_FLAGS.fullmatch, named)):
            twin = flags.for_clang(written).replace("CMAKE_CUDA_FLAGS", "CMAKE_HIP_FLAGS")
            is_new = twin not in self._text and not _passes_no_flag(twin)
            return [twin, written] if is_new else [written]
        amd = flags.with_rocm_libraries(both, self._sources, "-L${ROCM_PATH}/lib -lamdhip64")
        if flags.is_for_nvcc(written) or re.search(r"CUDA|NVCC", written):
            is_string = "SHELL:" in written or self._commands[index].name == "string"
            amd = flags.for_clang(
                amd, " " if is_string or re.search(r'"\$\{\w+\} ', written) else ";"
            )
        if amd == both:
            return [both]
        rest = _EMPTIED.sub("", amd)
        if rest.split() == _FOR_CUDA_ALONE.sub("", written).split():
            return [written]
        if _passes_no_flag(rest):
            return [written] if both != written else self._either("", written)
        return self._either(amd, written)

    def _condition(self, index: int, written: str) -> str:
        """CUDA's compiler need not be there, and no test of its version may stop the build."""
        new = re.sub(r"\bCMAKE_CUDA_COMPILER\b", f"CMAKE_{_LANGUAGE}_COMPILER", written)
        following = self._commands[index + 1 : index + 2]
        stops = any(
            each.name == "message" and "FATAL_ERROR" in self._text[each.start : each.end]
            for each in following
        )
        if _CUDA_VERSION.search(written) and (
            stops or re.search(r"\$\{CUDA\w*_VERSION|\$\{CMAKE_CUDA", written)
        ):
            head, _, test = new.partition("(")
            # Unquoted, a variable that is empty on AMD would leave the test malformed.
            test = re.sub(r'(?<!")(\$\{\w*CUDA\w*\})', r'"\1"', test)
            return f"{head}(NOT {self._option} AND ({test})"
        return new

    def _either(self, amd: str, nvidia: str) -> list[str]:
        if amd:
            return [f"if({self._option})", f"  {amd}", "else()", f"  {nvidia}", "endif()"]
        return [f"if(NOT {self._option})", f"  {nvidia}", "endif()"]
