"""Writes the one source file of a check: the driver, the project's source, the launch line."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from waveport.checks.arrays import GUARD_BYTES
from waveport.checks.dtypes import DTYPES
from waveport.checks.knobs import Setting, is_declared
from waveport.checks.sources import Sources
from waveport.checks.table import Case, Check, CheckArgument
from waveport.vendors.hipnames import hip_header, hip_name

KERNEL_FAILED, CANNOT_RUN = 90, 91  # as in driver.h

_TEMPLATE_ARGUMENTS = re.compile(r"\w\s*<(?!<)(.*?)>\s*(?:<<<|\(|\)|,)", re.DOTALL)
_OF_THE_RUNTIME = re.compile(r"NDEBUG$|_*(?:HIP|CUDA)_")


@dataclass(frozen=True)
class Driver:
    check: Check
    sources: Sources
    case: Case
    setting: Setting
    defines: Mapping[str, str | None]  # None undefines

    @property
    def is_hip(self) -> bool:
        return self.sources.main.suffix.lower() == ".hip"

    def texts(self) -> list[str]:
        """The attempts. A kernel may spell a type in ways that only the compiler can match."""
        return list(dict.fromkeys(self._text(adapt) for adapt in (False, True)))

    def flags(self) -> list[str]:
        """The macros that a vendor's runtime header reads, as that comes before the text's own."""
        macros = {**self.defines, **self.check.defines}
        return [
            f"-U{name}" if value is None else f"-D{name}={_literal(value)}"
            for name, value in macros.items()
            if _OF_THE_RUNTIME.match(name)
        ]

    def values(self) -> list[str]:
        """What the program takes on its command line."""
        return [repr(self.case[name]) for name in sorted(self.case)]

    def _text(self, adapt: bool) -> str:
        check = self.check
        late = [name for name in self.setting if is_declared(name, self.sources.code)]
        early = {name: value for name, value in self.setting.items() if name not in late}
        macros = {**self.defines, **check.defines, **early}
        types = {name: self._type(argument, adapt) for name, argument in check.args.items()}
        outputs = ", ".join(str(argument.out).lower() for argument in check.args.values())
        described = (f'{{"{k}", {DTYPES[v.dtype].size}}}' for k, v in check.args.items())
        lines = [
            "#define WAVEPORT_HIP_NAMES" * self.is_hip,
            f"#define WAVEPORT_IS_OUTPUT {outputs}",
            f"#define WAVEPORT_ARGUMENTS {', '.join(described)}",
            f"#define WAVEPORT_STEPS {len(check.launch)}",
            f"#define WAVEPORT_GUARD_BYTES {GUARD_BYTES}",
            Path(__file__).with_suffix(".h").read_text(encoding="ascii"),
            *(f"#undef {name}" for name in macros),
            *(f"#define {k} {_literal(v)}" for k, v in macros.items() if v is not None),
            "#define main waveport_replaced_main",
            *(f'#include "{path}"' for path in (*self.sources.forced_includes, self.sources.main)),
            "#undef main",
            *sorted({f"#include <{header}>" for _, header in types.values() if header}),
            '#line 1 "waveport.toml, knobs"',
            *(
                f'static_assert(({name}) == {value}, "the source sets {name} itself,'
                f' so the knob would do nothing: put that under #ifndef {name}");'
                for name, value in early.items()
                if isinstance(value, int)
            ),
            *(f"#undef {name}" for name in (*late, *check.args, *self.case)),
            *(f"#define {name} {_literal(self.setting[name])}" for name in late),
            "void waveport_launch(int waveport_step, char** waveport_args, char** waveport_values)",
            "{",
            *(
                f"  auto {name} = {cast}waveport_args[{index}]{'}' if '{' in cast else ''};"
                for index, (name, (cast, _)) in enumerate(types.items())
            ),
            *self._case_values(),
        ]
        for step, launch in enumerate(check.launch.values()):
            lines += f"if (waveport_step == {step}) {{", '#line 1 "waveport.toml, launch"'
            lines += launch, ";}"
        return "\n".join([*lines, "}", ""])

    def _type(self, argument: CheckArgument, adapt: bool) -> tuple[str, str]:
        """What turns an address into the argument, and the header that this needs."""
        dtype = DTYPES[argument.dtype]
        if argument.ctype:
            return f"({argument.ctype}*)", ""
        if adapt and len(dtype.spellings) > 1:
            return f"waveport_driver::AnyPointer<{dtype.size}>{{", ""
        code = "\n".join([self.sources.code, *self.check.launch.values()])
        default, *others = dtype.spellings
        pointed_to = (
            name
            for name in (*others, default)
            if re.search(rf"(?<!signed )\b{name}\s*(?:const\s*)?[*>]", code)
        )
        name = next(pointed_to, default)
        header = dtype.spellings[name]
        if self.is_hip:
            name, header = hip_name(name) or name, hip_header(header) or header
        return f"({name}*)", header

    def _case_values(self) -> Iterator[str]:
        """Read at run time, so that cases share a build, unless a template takes them."""
        launches = ";".join(self.check.launch.values())
        constants = re.findall(r"\w+", " ".join(_TEMPLATE_ARGUMENTS.findall(launches)))
        for index, (name, value) in enumerate(sorted(self.case.items())):
            if isinstance(value, float):
                kind, read = "double", "atof"
            else:
                kind, read = "int" if abs(value) < 2**31 else "long long", "atoll"
            if name in constants:
                yield f"  constexpr {kind} {name} = {value};"
            else:
                yield f"  const {kind} {name} = ({kind})::{read}(waveport_values[{index}]);"


def _literal(value: int | float | str) -> str:
    return str(int(value) if isinstance(value, bool) else value)
