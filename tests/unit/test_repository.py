import sys
from pathlib import Path

import nbformat
import pytest

from _ext.repository import ADDRESS_VARIABLE, Repository, find_repository
from _ext.stamp import stamp
from heldout.book.links import ADDRESS_OF_PAGES, page_link
from tests.book import NOTEBOOKS, PAGES, commit_all, git, read, tags

GITHUB = "https://github.com/owner/held.out"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.delenv(ADDRESS_VARIABLE, raising=False)
    commit_all(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        (GITHUB, GITHUB),
        (f"{GITHUB}.git/", GITHUB),
        ("git@github.com:owner/held.out.git", GITHUB),
        ("ssh://git@ssh.github.com:443/owner/held.out.git", GITHUB),
        ("https://me:token@GitHub.com/owner/held.out?token=x", GITHUB),
        ("git@example.org:a/b/book.git", "https://example.org/a/b/book.git"),
        ("https://example.org:8443/book", "https://example.org:8443/book"),
        *((local, None) for local in ("/a/book", "../book", "file:///a/book", "C:/a/book")),
        ("git@an-ssh-alias:owner/book", None),
        ("https://example.org:port/book", None),
    ],
)
def test_the_address_comes_from_the_remote(checkout, remote, address):
    git(checkout, "remote", "add", "origin", remote)
    wanted = address and Repository(address, git(checkout, "rev-parse", "HEAD"))
    assert find_repository(checkout) == wanted


def test_the_setting_overrules_the_remote(checkout, monkeypatch):
    git(checkout, "remote", "add", "origin", "https://example.org/fork")
    monkeypatch.setenv(ADDRESS_VARIABLE, GITHUB)
    assert find_repository(checkout).address == GITHUB
    monkeypatch.setenv(ADDRESS_VARIABLE, "")
    assert find_repository(checkout) is None
    monkeypatch.setenv(ADDRESS_VARIABLE, "heldout")
    with pytest.raises(ValueError, match="not a repository's address"):
        find_repository(checkout)


def test_a_surrounding_repository_is_not_the_books(checkout, monkeypatch):
    assert find_repository(checkout) is None
    git(checkout, "remote", "add", "origin", "https://example.org/other")
    (checkout / "unzipped").mkdir()
    assert find_repository(checkout / "unzipped") is None
    monkeypatch.setenv(ADDRESS_VARIABLE, GITHUB)
    assert find_repository(checkout / "unzipped") == Repository(GITHUB, "HEAD")


def test_only_github_has_buttons_and_a_site():
    elsewhere = Repository("https://example.org/github.com/a/b", "abc")
    assert elsewhere.launch_links("a.ipynb") == {} and elsewhere.site is None
    assert Repository("https://github.com/Me/me.github.io", "abc").site == "https://me.github.io"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_stamping_changes_only_what_a_lone_copy_needs(path, tmp_path):
    stamp(path, tmp_path / path.name, Repository(GITHUB, "abc"))
    before, after = read(path).cells, read(tmp_path / path.name).cells
    assert f"git+{GITHUB}@abc" in after[0].source
    assert after[0].source.replace(f"git+{GITHUB}@abc", "").startswith(before[0].source)
    for old, new in zip(before[1:], after[1:], strict=True):
        if "exercise" in tags(old):
            assert new.source.endswith(old.source.partition("\n")[2])
        elif old.cell_type == "code":
            assert new == old
        else:
            assert new.source.count("](") == new.source.count("](https://")


def test_a_notebook_with_no_install_cell_is_refused(tmp_path):
    path = tmp_path / "new.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1")]), path)
    with pytest.raises(ValueError, match="must start with the install cell"):
        stamp(path, path, Repository(GITHUB, "abc"))


@pytest.fixture
def lone_cells(tmp_path):
    path = next(path for path in NOTEBOOKS if path.stem == "04_thresholds")
    stamp(path, tmp_path / path.name, Repository("https://github.com/Me/book", "abc"))
    return read(tmp_path / path.name).cells


def test_links_made_at_run_time_lead_to_the_site_from_a_lone_copy(lone_cells, monkeypatch):
    monkeypatch.setenv(ADDRESS_OF_PAGES, "")
    assert all((NOTEBOOKS[0].parent / page_link(Path(page).name)).exists() for page in PAGES)
    exec(lone_cells[0].source, {})
    assert page_link("faq", "why") == "https://me.github.io/book/chapters/faq.html#why"


def test_an_exercise_run_before_the_install_says_so(lone_cells, monkeypatch):
    monkeypatch.setitem(sys.modules, "heldout.book", None)
    with pytest.raises(RuntimeError, match="Run all cells first"):
        exec(next(cell.source for cell in lone_cells if "exercise" in tags(cell)), {})
