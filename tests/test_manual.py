import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*MANUAL, ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "models/README.md"]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readmes_table_lists_every_page():
    listed = re.findall(r"^\| \[[^]]*\]\(docs/([^)]*)\)", prose(ROOT / "README.md"), re.M)
    assert set(listed) == {page.name for page in MANUAL}
