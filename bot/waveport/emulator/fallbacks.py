"""What stands in for NVIDIA code that the emulator cannot run, and when it must not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from waveport.emulator.rewrite import has_foreign_assembly
from waveport.emulator.text import Splice, Text, TopLevelDeclaration

_GIVES_UP = re.compile(r"trap|assert|abort|printf|throw|no_device_code|\(void\)")
_TOKEN = re.compile(r"\w+|[^\s(){};]")
_WAVE_64 = re.compile(r"\b(?:6[34]|0x3f|0x40)(?:u?l*)\b|amdgcn", re.IGNORECASE)


def borrow(text: Text, fallback_pass: Text) -> Text:
    """A function with PTX gets the body that AMD's branch gives it, if that suits 32 lanes too."""
    offers = defaultdict(list)
    for each in fallback_pass.declarations:
        if each.body:
            offers[_signature(fallback_pass, each)].append((each.body, each.end))
    edits = []
    for own in text.declarations:
        if own.body and has_foreign_assembly(text, own):
            match offers[_signature(text, own)]:
                case [(start, end)] if _suits(text, own, fallback_pass.code[start:end]):
                    edits.append(Splice(own.body, own.end, fallback_pass.flat(start, end)))
    return text.edited(edits)


def _signature(text: Text, function: TopLevelDeclaration) -> str:
    return "".join(text.code[function.start : function.body].split())


def _suits(text: Text, own: TopLevelDeclaration, offered: str) -> bool:
    tokens = Counter(_TOKEN.findall(text.code[own.body : own.end]))
    gained = " ".join(Counter(_TOKEN.findall(offered)) - tokens)
    return bool(gained) and not (_WAVE_64.search(gained) or _GIVES_UP.search(gained))


def refuse_stubs(older: Text, newer: Text) -> Text:
    """A function that gives up on the older GPU must end the run, and not give a wrong result."""
    edits = []
    in_newer = {key: lines for key, _, lines in _bodies(newer)}
    for key, declaration, lines in _bodies(older):
        if (body := declaration.body) and lines != in_newer.get(key, lines):
            gained = " ".join(lines - in_newer[key])
            if not gained or _GIVES_UP.search(gained):
                refusal = older.refusal(
                    declaration.start, "code for a newer GPU cannot be emulated"
                )
                edits.append(Splice(body + 1, declaration.end - 1, f"{refusal};"))
    return older.edited(edits)


def _bodies(text: Text) -> Iterator[tuple[tuple[Path, int], TopLevelDeclaration, set[str]]]:
    for declaration in text.declarations:
        if declaration.body:
            lines = text.content[declaration.body : declaration.end].split("\n")
            statements = {line.strip() for line in lines if re.match(r"[^#]*?\w", line)}
            yield text.place(declaration.body), declaration, statements
