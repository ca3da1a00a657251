import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentic.contracts.refusals import Refusal
from agentic.tables.parts import read_in_parts
from agentic.tables.reading import read_table
from agentic.tables.writing import download
from tests.api.calling import access_token, refusal
from tests.support import factories

CLEAN = 'Name,City,Zip\n"Müller, Söhne",Köln,01067\nPeña,Málaga,29001\n'
CELLS = [["Müller, Söhne", "Köln", "01067"], ["Peña", "Málaga", "29001"]]


def read(content, **options):
    table = read_table(content.encode() if isinstance(content, str) else content, **options)
    return table.columns, [row.cells for row in table.rows if not row.fault]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "German Excel": "Name;City;Zip\r\nMüller, Söhne;Köln;01067\r\nPeña;Málaga;29001\r\n;;\r\n".encode("cp1252"),
    "Unicode text": "Name\tCity\tZip\r\nMüller, Söhne\tKöln\t01067\r\nPeña\tMálaga\t29001".encode("utf-16"),
    "hint and mark": f"sep=,\n{CLEAN}".encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Salesforce report": f'Accounts\nRun on,4 May\n\n{CLEAN}\n\n"Copyright (c) Example, inc."\nConfidential\n',
    "totals": f"{CLEAN}Total,,2\n",
    "joined files": CLEAN.replace("Peña", "Name,City,Zip\nPeña"),
    "kept zeros": CLEAN.replace("01067", '="01067"'),
    "margin": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "cover sheet": saved(workbook(About=[["Read me"]], Data=[["Title"], [], ["Name", "City", "Zip"], *CELLS])),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it(how):
    assert read(SAVED[how]) == (["Name", "City", "Zip"], CELLS)


def test_a_named_encoding_is_used():
    assert read("Имя\nЮлия".encode("cp1251"), encoding="cp1251") == (["Имя"], [["Юлия"]])


def test_a_workbook_reads_as_it_shows():
    book = workbook(Data=[list("ABCDE"), [501, 447700900123.0, 0.1 + 0.2, 0.25, datetime(2026, 2, 1)]])  # noqa: DTZ001
    book["Data"]["A2"].number_format, book["Data"]["D2"].number_format = "00000", "0%"
    assert read(saved(book))[1] == [["00501", "447700900123", "0.3", "25%", "2026-02-01"]]


def test_cells_as_other_programs_write_them():
    book = workbook(Data=[["x"]], Secret=[["a", "b"], ["c", "d"]])
    book["Secret"].sheet_state = "hidden"
    rows = """
        <row r="3"><c t="inlineStr"><is><t>A</t></is></c><c t="str"><f>1</f><v>B</v></c><c t="str"><v>C</v></c></row>
        <row><c t="inlineStr"><is><r><t>Ac</t></r><r><t>me</t></r><rPh><t>aid</t></rPh></is></c>
            <c r="C4" t="b"><v>1</v></c></row>
        <row r="9"><c t="e"><v>#N/A</v></c><c t="d"><v>2026-02-01T00:00:00</v></c><c><v>-1.5E3</v></c></row>
    """
    sheet = f'<worksheet xmlns="{openpyxl.xml.constants.SHEET_MAIN_NS}"><sheetData>{rows}</sheetData></worksheet>'
    with zipfile.ZipFile(io.BytesIO(saved(book))) as parts, zipfile.ZipFile(file := io.BytesIO(), "w") as changed:
        for name in parts.namelist():
            changed.writestr(name, sheet if name.endswith("sheet2.xml") else parts.read(name))
    table = read_table(file.getvalue())
    assert (table.columns, table.notes[0][:12]) == (["A", "B", "C"], "The sheet “D")
    assert "Secret" not in table.notes[0]
    assert [row[:2] for row in table.rows] == [(4, ["Acme", "", "TRUE"]), (9, ["#N/A", "2026-02-01", "-1500"])]


def test_a_row_knows_its_line_and_its_fault():
    table = read_table(b'A,A,\n"two\nlines",x\n\nAcme, Inc,x,y\nshort\nlast,x\n')
    assert table.columns == ["A", "A (2)"]
    assert [(row.line, row.fault[:14]) for row in table.rows] == [(2, ""), (5, "It has 4 cells"), (6, ""), (7, "")]


def test_a_stray_separator_is_noticed_before_an_empty_last_cell():
    assert read("Name,City,Zip\nA,York,1\nAcme, Inc,Leeds,\nB,Hull,\n")[1] == [["A", "York", "1"], ["B", "Hull", ""]]
    assert read("Name,City\nA,York,\nB,Hull,\n")[1] == [["A", "York"], ["B", "Hull"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b'A,B\n1,2\n"open,3\n4,5\n', "Line 3 has a quotation mark"),
        (b"Ada,ada@acme.example\n", "headings"),
        (b"<html><table>", "HTML"),
        (b"\x89PNG\x00\x00\x01", "binary"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (SAVED["cover sheet"][:900], "damaged"),
        (",".join(map(str, range(501))), "500 columns"),
    ],
    ids=range(8),
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


RISKY = ["=1+1", "+44 20 7946", "-2+3", "@SUM(A1)", "007", "1234567890123456", "1-10", "1E5", "'=x", "#N/A", '="1"']


def exported(file_format, cells):
    return b"".join(download("t", file_format, ["N", "Text"], enumerate(cells)).streaming_content)


def test_a_spreadsheet_finds_only_text():
    cells = [row[1] for row in openpyxl.load_workbook(io.BytesIO(exported("xlsx", RISKY))).active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in RISKY]
    assert [cells[1] for cells in read(exported("xlsx", [*RISKY, "a\x1bb\nc"]))[1]] == [*RISKY, "a\x1bb\nc"]
    lines = exported("csv", [*RISKY[:8], "-5"]).decode().splitlines()[1:]
    assert [line.split(",")[1][1] for line in lines] == [*"'" * 8, "-"]


@given(st.lists(st.text("'=+-@\"019E ,;\t\né").map(str.strip) | st.sampled_from(RISKY), min_size=1, max_size=5))
def test_a_csv_export_reads_back(cells):
    assert [row[1] for row in read(exported("csv", cells))[1]] == cells


@given(st.lists(st.sampled_from([*'_<&"\x1b\uffff\n😀', "_x000D_", "_x005F", "x0041_", "]]>"])).map("".join))
def test_an_xlsx_export_reads_back(text):
    assert read(exported("xlsx", [f"({text})"]))[1] == [["0", f"({text})"]]


def test_who_may_upload_and_how_much(admin, api, connect, monkeypatch):
    def send(caller, text=CLEAN):
        return caller.post("/tables/upload", files={"file": ("a.csv", text.encode())})

    assert refusal(send(connect())) == (401, "unauthenticated")
    assert refusal(send(connect(access_token(factories.member(admin, "viewer"))))) == (403, "forbidden")
    assert refusal(api.post("/tables/upload")) == refusal(send(api, "Name\n")) == (422, "invalid_input")
    assert send(api).json()["row_count"] == 2
    monkeypatch.setattr("agentic.tables.parts.TABLE_ROWS", 1)
    assert refusal(send(api)) == (413, "input_too_large")


def test_a_workbook_is_uploaded_in_chunks_of_no_declared_length(api):
    form = api.build_request("POST", "/tables/upload", files={"file": ("a.xlsx", SAVED["cover sheet"])})
    labelled = {"Content-Type": form.headers["Content-Type"]}
    upload = api.post("/tables/upload", content=iter([form.read()]), headers=labelled).json()
    assert (upload["columns"], upload["row_count"]) == (["Name", "City", "Zip"], 2)


def test_the_confined_reader_imports_nothing_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "csv.py").write_text("raise ImportError")
    monkeypatch.chdir(tmp_path)
    book = workbook()
    book.active.append(["Name"])
    book.active.append(["Ada"])
    (columns, _), _ = read_in_parts(saved(book), "", "")
    assert list(columns) == ["Name"]
