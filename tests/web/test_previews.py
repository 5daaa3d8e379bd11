"""A template's rendering, as HTML and as PDF."""

import pypdfium2

from tests.support import HEADER

LETTER = "/suites/a.pcore/templates/letter"
FILES = {
    "a.pcore": HEADER
    + 'dataset people from "people.csv" key=id\n'
    + 'template letter from "letter.html.j2" over people { expect contains(text, name) }\n',
    "people.csv": "id,name\n1,Ana\n2,<Bo> & Co\n",
    "letter.html.j2": "<p>Dear {{ name }}</p>",
}


def test_a_record_is_rendered_as_html_and_as_pdf(serve):
    served = serve(FILES)

    html, pdf = (served.get(f"{LETTER}/{form}", params={"record": 2}) for form in ("html", "pdf"))

    assert html.text == "<p>Dear &lt;Bo&gt; &amp; Co</p>"
    assert html.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    assert pypdfium2.PdfDocument(pdf.content)[0].get_textpage().get_text_bounded() == "Dear <Bo> & Co"
    assert served.page(f"{LETTER}?view=pdf").attributes("img", "alt")[-1] == "Page 1"


def test_a_template_that_cannot_be_rendered_says_why(serve, tmp_path):
    served = serve(FILES)
    assert "has no record 3" in served.page(f"{LETTER}?record=3").text

    (tmp_path / "outside.txt").write_text("private")
    (served.folder / "letter.html.j2").write_text('{% include "../outside.txt" %}')
    refused = served.get(f"{LETTER}/html")
    assert (refused.status_code, "private" in refused.text) == (422, False)
