"""Most pull requests never touch GPU code. Remembering that saves two calls on each push."""

from collections import OrderedDict

from waveport.github.pulls import PullRequest
from waveport.handlers.events import Event

MOST_REMEMBERED = 10_000


class QuietPulls:
    """Those with no summary or line comment of ours. Forgetting one only costs the calls."""

    def __init__(self) -> None:
        self._heads: OrderedDict[tuple[str, int, str], str] = OrderedDict()

    def includes(self, pull: PullRequest, event: Event) -> bool:
        """Only across a single push: another replica may have reviewed a head in between."""
        remembered = self._heads.pop(_key(pull), None)
        is_current = event.sha == pull.head.sha
        if is_current and remembered and remembered == event.before:
            return True
        just_opened = is_current and event.reason == "opened"
        return not pull.review_comments and (just_opened or pull.comments == 0)

    def remember(self, pull: PullRequest) -> None:
        self._heads[_key(pull)] = pull.head.sha
        if len(self._heads) > MOST_REMEMBERED:
            self._heads.popitem(last=False)


def _key(pull: PullRequest) -> tuple[str, int, str]:
    return pull.base.repo.full_name, pull.number, pull.base.ref
