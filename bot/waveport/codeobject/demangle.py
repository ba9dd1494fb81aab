"""C++ names as they are written in the source."""

import re
from collections.abc import Iterable
from contextlib import suppress

from waveport.codeobject import llvm

_MANGLED = re.compile(r"_Z[\w.$]{1,20000}", re.ASCII)
_SECONDS = 20


def demangled(names: Iterable[str]) -> dict[str, str]:
    """Each name stands for itself where it is not C++, or where no demangler is installed."""
    readable = {name: name for name in names}
    mangled = [name for name in readable if _MANGLED.fullmatch(name)]
    given = "".join(f"{name}\n" for name in mangled).encode()
    for program in (llvm.programs("llvm-cxxfilt") + llvm.programs("c++filt"))[:1] if given else ():
        with suppress(llvm.ToolError), llvm.run(program, [], given, _SECONDS) as ran:
            lines = (line.decode(errors="replace").strip() for line in ran.output)
            if ran.returncode == 0:
                readable.update(zip(mangled, lines, strict=False))
    return readable
