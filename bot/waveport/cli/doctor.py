"""waveport doctor"""

import asyncio
import re
from collections.abc import AsyncIterator

from rich.text import Text

from waveport.cli.usage import UsageError
from waveport.report.formats.terminal import PROSE_WIDTH, open_console, wrapped
from waveport.server.doctor.diagnosis import Diagnosis
from waveport.server.doctor.examination import examine
from waveport.server.settings import OWNER_PATTERN, SettingsError, read_site

_STYLES = {"ok": "green", "warning": "bold yellow", "failed": "bold red", "skipped": "dim"}
_STATUS_WIDTH = 9
_SUBJECT_WIDTH = 17


def doctor(*repositories: str) -> int:
    """Say what a server is missing, and how to mend it. Exit with 1 if anything failed.

    It examines the credentials, permissions, webhook, runner workflows, database, LLM and
    toolchain. Run it in the server's folder, with the server's variables.

    Parameters
    ----------
    repositories
        Whose runner workflow to examine, as OWNER/NAME. By default, the first 50 with the App.
    """
    for name in repositories:
        if not re.fullmatch(rf"{OWNER_PATTERN}/\.*[\w-][\w.-]*", name, re.ASCII):
            raise UsageError(f"{name} should be a repository, as OWNER/NAME")
    try:
        site = read_site()
    except SettingsError as error:
        raise UsageError(str(error)) from None
    return asyncio.run(_report(examine(site, repositories)))


async def _report(diagnoses: AsyncIterator[Diagnosis]) -> int:
    console = open_console()
    width = min(console.width, PROSE_WIDTH) if console.is_terminal else PROSE_WIDTH
    failed = False
    async for each in diagnoses:
        lead = f"{each.status:{_STATUS_WIDTH}}{each.subject:{_SUBJECT_WIDTH}}"
        lines = [wrapped(lead, each.found, width)]
        lines[0].stylize(_STYLES[each.status], 0, _STATUS_WIDTH)
        if each.remedy:
            lines.append(wrapped("fix: ".rjust(len(lead)), each.remedy, width))
        console.print(Text("\n").join(lines))
        failed |= each.status == "failed"
    return int(failed)
