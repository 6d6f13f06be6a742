import re

from tests.docs import ROOT, run_page


def test_the_commands_of_the_method_page(tmp_path):
    run_page("docs/method.md", tmp_path)
    assert (tmp_path / "example" / "hub.txt").exists()


def test_links_between_pages_lead_somewhere_and_the_readme_lists_every_page():
    pages = list((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    assert [
        page for page in pages if f"docs/{page.name}" not in (ROOT / "README.md").read_text()
    ] == []
