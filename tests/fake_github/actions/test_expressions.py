import pytest

from tests.fake_github.actions.expressions import holds, substitute

CONTEXTS = {"inputs": {"empty": "", "a-b": "Yes", "flag": True}}


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("inputs.empty || 'it''s'", "it's"),
        ("inputs.absent.deeper", ""),
        ("inputs.a-b == 'yes' && 'on' || 'off'", "on"),
        ("inputs.flag == 'true'", "false"),
        ("!(inputs.flag && inputs.empty)", "true"),
        ("format('{0}-{1}', inputs.flag, 2)", "true-2"),
        ('contains(fromJSON(\'["no", "yes"]\'), inputs.a-b)', "true"),
    ],
)
def test_expressions_give_what_github_gives(expression, text):
    assert substitute(f"<${{{{ {expression} }}}}>", CONTEXTS) == f"<{text}>"


def test_a_condition_needs_success_unless_it_asks_for_the_status():
    conditions = [None, "inputs.flag", "${{ always() && inputs.flag }}", "failure()"]
    assert [holds(each, CONTEXTS, "success") for each in conditions] == [True, True, True, False]
    assert [holds(each, CONTEXTS, "failure") for each in conditions] == [False, False, True, True]


@pytest.mark.parametrize("expression", ["secrets.KEY", "inputs.flag > 1"])
def test_what_is_not_understood_is_an_error(expression):
    with pytest.raises((NameError, SyntaxError)):
        holds(expression, CONTEXTS, "success")
