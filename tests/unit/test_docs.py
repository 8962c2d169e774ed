import re

from tests.support import ROOT, reference


def test_the_settings_reference_is_current():
    assert reference.PATH.read_text("utf-8") == reference.render(), "run: python -m tests.support.reference"


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == [], page


def test_the_map_has_a_row_for_every_folder_and_no_other():
    rows = re.findall(r"^\| `([\w/]+)/` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
    sources = (path for path in (ROOT / "dsh_guard").rglob("*") if path.suffix in (".py", ".js"))
    folders = {path.parent.relative_to(ROOT / "dsh_guard").as_posix() for path in sources} - {"."}
    assert {row for row in rows if not row.startswith("tests/")} == folders
