"""The headers that the system and the GPU toolkits supply, whatever a project holds."""

import re
from functools import lru_cache

_SYSTEM = re.compile(
    r"""(?: assert | complex | ctype | errno | fenv | float | inttypes | iso646 | limits | locale
          | math | setjmp | signal | std(?:align|arg|atomic|bool|def|int|io|lib) | strings? | tgmath
          | threads | time | uchar | wchar | wctype
          | alloca | dirent | dlfcn | elf | endian | execinfo | fcntl | features | getopt | glob
          | libgen | malloc | memory | netdb | omp | poll | pthread | pwd | sched | semaphore
          | syslog | termios | unistd | cpuid | \w+intrin | arm_neon | windows
          | (?:sys|arpa|net|netinet|linux|bits)/\w+ )\.h""",
    re.VERBOSE,
)
_TOOLKIT = re.compile(r"hip/.*|cuda(_runtime(_api)?|_fp16|_bf16)?\.h|[a-z_]+")


@lru_cache(maxsize=4096)
def is_system_header(name: str) -> bool:
    """Whether C, POSIX or the compiler supplies it."""
    return bool(_SYSTEM.fullmatch(name))


def is_toolkit_header(name: str, quoted: bool) -> bool:
    """Whether it means a header of C++, CUDA or HIP. In quotes it may mean the project's own."""
    return not quoted and bool(_TOOLKIT.fullmatch(name))
