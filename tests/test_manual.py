"""The manual points only at files, headings and tests that exist."""

import csv
import re
from pathlib import Path

import pytest

from agreements.contract.procedures import EXTENDED
from reconcile.engine.rulebook import rulebook_named

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REQUIREMENTS = ROOT / "docs" / "operating" / "requirements.csv"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def relative_links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if ":" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def requirements():
    return list(csv.DictReader(REQUIREMENTS.read_text("utf-8").splitlines()))


def cited_tests():
    """Each as pytest names it: a path, with or without `::` and a test."""
    for test in (test for row in requirements() for test in row["tests"].split()):
        path, _, name = test.partition("::")
        yield ROOT / path, name


def requirement_ids():
    return [row["id"] for row in requirements()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in relative_links(page) if not resolves(link, page)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_every_cited_test_is_in_the_file_that_it_is_cited_under():
    cited = [(file, name) for file, name in cited_tests() if name]
    assert cited
    assert [name for file, name in cited if f"def {name}(" not in file.read_text("utf-8")] == []


def test_every_requirement_cites_files_that_exist():
    assert [row["id"] for row in requirements() if not row["tests"]] == []
    assert [file for file, _ in cited_tests() if not file.exists()] == []


def test_every_rule_is_traced_to_its_tests():
    rules = {rule.id for rule in rulebook_named(EXTENDED).rules}
    assert rules - set(requirement_ids()) == set()


def test_no_requirement_id_is_used_twice():
    ids = requirement_ids()
    assert sorted(ids) == sorted(set(ids))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_path_into_the_source_exists(page):
    folders = "agreements|benchmarks|cxr_site|evals|labels|reconcile|scripts|tests"
    paths = re.findall(rf"`((?:{folders})/[a-z_][a-z0-9_./-]*)`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []
