from pathlib import Path

import pytest

from tests.rules.scanning import rules_in

_, *FORMS = Path(__file__).with_name("forms.txt").read_text().split("\n== ")


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.partition("\n")[0])
def test_a_form_gets_exactly_its_rules(form):
    heading, _, source = form.partition("\n")
    suffix, *expected = heading.removesuffix(" quiet").split()
    assert sorted(set(rules_in({f"kernel.{suffix}": source + "\n"}))) == expected, source
