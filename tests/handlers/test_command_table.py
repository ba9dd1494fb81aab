from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import CHECKOUT
from waveport.handlers.commands.call import DeclinedError
from waveport.handlers.commands.table import help_table, parse


def test_the_manual_holds_the_table_that_help_gives():
    assert help_table() in (CHECKOUT / "docs/reviews.md").read_text()


@given(st.text("fixtesFT `@", max_size=6))
def test_only_a_commands_exact_name_runs_it(typed):
    with suppress(DeclinedError):
        command, _ = parse(f"/port {typed}")
        assert typed.lower().split()[:1] == command.name.split()
