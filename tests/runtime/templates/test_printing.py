"""Renderings on paper. PDFium, which shares no code with WeasyPrint, reads them back."""

import io
import socket

import pypdfium2
import pytest
from PIL import Image

from tests.support import EXAMPLES, skip_unless, write_files
from tests.support.records import bundle_of, run_bundle, run_suite

PAGE = '<link rel="stylesheet" href="style.css"><h1>Offer</h1><p>Ação {{ n }}</p>'


@pytest.fixture(autouse=True)
def pango():
    try:
        import weasyprint
    except OSError:
        weasyprint = None
    skip_unless(weasyprint, "WeasyPrint lacks its system libraries")


def printing(folder, line, page=PAGE, style="", n=1, **options):
    suite = f'template t from "views/t.html.j2" {{\ngiven n = {n}\n{line}\n}}\n'
    return run_suite(folder, suite, {"views/t.html.j2": page, "views/style.css": style}, **options)


def test_all_of_the_lending_example_passes_and_its_letter_is_kept(tmp_path):
    ran = run_bundle(bundle_of(EXAMPLES / "lending.pcore"), rendered=tmp_path)
    assert {each.test for each in ran.results} == {"ApproveLoan", "known_applicants", "offer_letter"}
    assert set(ran.verdicts.values()) == {"passed"}
    (page,) = pypdfium2.PdfDocument(tmp_path / "Lending/offer_letter.pdf")
    assert "We can lend you 1200.50." in page.get_textpage().get_text_bounded()


def test_pages_are_counted(tmp_path):
    problem = printing(tmp_path, "expect pages == 1", style="p { break-before: page }").problem
    assert dict(problem.details)["actual"] == "pages = 2"


@pytest.mark.parametrize("file", ["t.pdf", "t.png"])
def test_a_change_of_layout_fails_the_snapshot_with_a_picture(tmp_path, file):
    line = f'snapshot "{file}"'
    printing(tmp_path, line, update_snapshots=True)
    stored = (tmp_path / file).read_bytes()
    assert printing(tmp_path, line).verdicts == {"rendering": "passed"}

    problem = printing(tmp_path, line, style="p { margin-left: 1px }", rendered=tmp_path / "out").problem

    assert "differs in an area of" in problem.message
    picture = Image.open(dict(problem.details)["pictures"])
    assert (255, 0, 0) in [colour for _, colour in picture.getcolors(2**16)]
    assert (tmp_path / file).read_bytes() == stored


def test_a_pdf_snapshot_names_changed_words_pages_and_paper(tmp_path):
    line = 'snapshot "t.pdf"'
    write_files(tmp_path, {"t.pdf": "damaged"})
    assert "not a PDF file" in printing(tmp_path, line).problem.message
    printing(tmp_path, line, update_snapshots=True)
    assert "-Ação 1\n+Ação 2" in dict(printing(tmp_path, line, n=2).problem.details)["diff"]
    problem = printing(tmp_path, line, style="@page { size: A5 } p { break-before: page }").problem
    assert "it has 2 pages, not 1; page 1 measures 148 by 210 mm" in problem.message


def test_images_come_from_the_folder_or_the_page_itself(tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (400, 400), "blue").save(picture, "PNG")
    write_files(tmp_path, {"my logo.png": picture.getvalue()})
    page = """<img src="../my logo.png"><img src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">"""
    printing(tmp_path, 'snapshot "t.png"', page, update_snapshots=True)
    assert Image.open(tmp_path / "t.png").getpixel((200, 200)) == (0, 0, 255)


@pytest.mark.parametrize(
    ("page", "code"),
    [
        ('<img src="SERVER/a.png">', "outside_folder"),
        ('<style>@import "SERVER/a.css";</style>', "outside_folder"),
        ("<style>@font-face { font-family: f; src: url(SERVER/f.ttf) }</style>", "outside_folder"),
        ('<svg width="9" height="9"><image href="SERVER/a.png" width="9" height="9"/></svg>', "outside_folder"),
        ('<base href="SERVER/"><img src="a.png">', "outside_folder"),
        ('<link rel="stylesheet" href="../../outside.css">', "outside_folder"),
        ('<link rel="attachment" href="../../outside.css">', "outside_folder"),
        ('<img src="absent.png">', "missing_file"),
    ],
)
def test_nothing_is_loaded_from_elsewhere(tmp_path, page, code):
    write_files(tmp_path, {"outside.css": "p {}"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        page = page.replace("SERVER", f"http://127.0.0.1:{server.getsockname()[1]}")
        assert printing(tmp_path / "suite", 'snapshot "t.pdf"', page, update_snapshots=True).problem.code == code
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
