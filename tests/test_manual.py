import re

import pytest

from tests.corpus import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"^ *(`{3,}).*?^ *\1$", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    return re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links_of(page)]
    assert not [
        f"{target.name}#{anchor}"
        for target, anchor in targets
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]


def test_the_readme_leads_to_every_page():
    assert {CHECKOUT / path for path, _ in links_of(PAGES[0])} >= set(PAGES[1:])
