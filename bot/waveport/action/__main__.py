"""What action.yml runs in its modes `review` and `report`."""

import asyncio
import logging
import sys

from waveport.action.environment import InputError, read_environment
from waveport.action.report import report
from waveport.action.review import review
from waveport.cpp.limits import collect_seldom
from waveport.github.errors import GitHubError
from waveport.llm import ModelSettingError
from waveport.report.formats.annotations import log_line
from waveport.report.markdown import printable


class _Inert(logging.Formatter):
    """The runner obeys commands in the log, and a message can quote a stranger's text."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(f"waveport: {' '.join(record.getMessage().split())}")


def main() -> int:
    collect_seldom()
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(_Inert())
    logging.basicConfig(handlers=[handler])
    try:
        environment = read_environment()
        return asyncio.run((report if environment.mode == "report" else review)(environment))
    except (InputError, ModelSettingError, GitHubError) as error:
        print(log_line("error", str(error)))
        return 1 if isinstance(error, GitHubError) else 2


if __name__ == "__main__":
    sys.exit(main())
