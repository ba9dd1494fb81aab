"""A port in words, and as a patch."""

from collections.abc import Callable, Iterable
from difflib import diff_bytes, unified_diff
from io import BytesIO

from waveport.port.result import Leftover, Port, PortedFile
from waveport.report.markdown import capped, code, prose, table, text
from waveport.report.wording import some

_MOST_LINES = 12


def port_body(port: Port) -> str:
    changed = [file for file in port.files if file.content != file.replaced]
    rows = [(file_name(file, code), prose(changes_in(file))) for file in changed]
    parts = [table(("File", "Changes"), rows) if rows else "No file needs a change."]
    for heading, places in (
        ("Still needs a person", port.leftovers),
        ("Worth knowing", port.notes),
    ):
        items = (
            f"- {code(left.path)}, {line_numbers(lines)}: {prose(left.title)}. {prose(left.hint)}"
            for left, lines in grouped(places)
        )
        parts += (f"**{heading}**", "\n".join(items)) if places else ()
    if port.skipped:
        items = (f"- {code(each.path)}: {text(each.reason)}" for each in port.skipped)
        parts += "**Not ported**", "\n".join(items)
    return capped("\n\n".join(parts))


def port_patch(port: Port) -> bytes:
    """For `git apply`. A new `.hip` file is a copy of its source, so only the changes show."""
    return b"".join(_patch(file) for file in port.files if file.content != file.replaced)


def _patch(file: PortedFile) -> bytes:
    is_copy = file.replaced is None
    source = file.source if is_copy else file.path
    old, new = _quoted(f"a/{source}"), _quoted(f"b/{file.path}")
    lines = [b"diff --git %s %s\n" % (old, new)]
    if is_copy and file.source == file.path:
        old = b"/dev/null"
        lines.append(b"new file mode 100644\n")
    elif is_copy:
        lines.append(b"copy from %s\ncopy to %s\n" % (_quoted(source), _quoted(file.path)))
    before = BytesIO(file.before if file.replaced is None else file.replaced).readlines()
    for line in diff_bytes(unified_diff, before, BytesIO(file.content).readlines(), old, new):
        lines.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    return b"".join(lines)


def _quoted(path: str) -> bytes:
    """As git writes a path."""
    name = path.encode(errors="surrogateescape")
    spelled = b"".join(
        bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte
        for byte in name
    )
    return name if spelled == name and b" " not in name else b'"%s"' % spelled


def file_name(file: PortedFile, quoted: Callable[[str], str]) -> str:
    return " → ".join(map(quoted, dict.fromkeys((file.source, file.path))))


def changes_in(file: PortedFile) -> str:
    return ", ".join(f"{each.what} ({each.count:,})" for each in file.changes) or "a plain copy"


def grouped(places: Iterable[Leftover]) -> list[tuple[Leftover, list[int]]]:
    groups: dict[tuple[str, str, str], tuple[Leftover, list[int]]] = {}
    for left in sorted(places, key=lambda left: (left.severity.rank, left)):
        groups.setdefault((left.path, left.title, left.hint), (left, []))[1].append(left.line)
    return list(groups.values())


def line_numbers(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {some(list(map(str, lines)), _MOST_LINES)}"
