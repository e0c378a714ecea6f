import csv
import io
from datetime import timedelta

import pytest

from layerlab.errors import Error
from layerlab.lms.people import Person
from layerlab.lms.systems import read_sheet
from layerlab.v1.assignment_pb2 import Task
from layerlab.v1.gradebook_pb2 import Assignment

HW1 = Assignment(id="hw1", tasks=[Task(points=10)])
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW10 (55100),HW1 Layers (55120),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Okafor, Mira",48213,S0048213,mokafor,A,1.00,9.00,90.00
"Lindqvist, Tove",48290,S0048290,tlindq,A,2.00,EX,
"Muñoz, Rubén",48377,S0048377,rmunoz,A,3.00,4.00,
"Chen, Bo",48400,S0048400,bchen,A,4.00,,
"Tensor, Ada",48401,S0048401,atensor,A,5.00,,
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Group,Grade,"Maximum Grade","Grade can be changed"
"Participant 58","Mira Okafor",mokafor@example.edu,"Submitted for grading - 1 day 2 hours late",,,10.00,Yes
"Participant 59","Tove Lindqvist",tlindq@example.edu,"Submitted for grading",Team Blue,,10.00,Yes
"Participant 60","Bo Chen",bchen@example.edu,"Submitted for grading",Team Blue,3.00,10.00,No
"""
TOTALS = [
    (Person("48213"), 7.75),
    (Person("48290"), 10.0),
    (Person("48377"), "needs review"),
    (Person("bchen"), 0.0),
    (Person("99999", "chenbo"), 5.0),
]


@pytest.fixture
def sheet(tmp_path):
    def read(text, assignment=HW1, **options):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return read_sheet(tmp_path / "sheet.csv", assignment, **options)

    return read


def cells(text, separator=","):
    return list(csv.reader(io.StringIO(text), delimiter=separator))


def test_canvas_is_filled_in_and_every_doubt_is_listed(sheet):
    content, lists = sheet(CANVAS).fill(TOTALS, 10)
    assert cells(content.decode()) == cells(CANVAS.replace("9.00", "7.75").replace("A,4.00,,", "A,4.00,0.00,"))
    assert lists == {
        "Marks replaced in the Canvas sheet": ["Okafor, Mira (48213): was 9.00, now 7.75"],
        "Left alone in the Canvas sheet": ["Lindqvist, Tove (48290): excused", "Muñoz, Rubén (48377): needs review"],
        "In the Canvas sheet, but no work was found": ["Tensor, Ada (48401)"],
        "Not found in the Canvas sheet": ["chenbo (99999)"],
    }


def test_canvas_keeps_its_semicolons_decimal_commas_and_byte_order_mark(sheet):
    text = "\ufeff" + CANVAS.replace(",", ";").replace(".", ",")
    content, _ = sheet(text).fill(TOTALS[:1], 10)
    assert cells(content.decode(), ";") == cells(text.replace("9,00", "7,75"), ";")


@pytest.mark.parametrize(("name", "encoding"), [("张量", "gbk"), ("Muñoz", "cp1252")])
@pytest.mark.parametrize("text", [CANVAS.replace("Muñoz, Rubén", "Bo").replace("Layers", "Okafor"), MOODLE])
def test_a_sheet_in_a_local_code_page_gets_the_same_marks_and_keeps_its_bytes(sheet, tmp_path, text, name, encoding):
    text, totals = text.replace("Okafor", name), [*TOTALS, (Person("58"), 6.0)]
    clean, _ = sheet(text).fill(totals, 10)
    (tmp_path / "excel.csv").write_text(text, encoding=encoding)
    content, lists = read_sheet(tmp_path / "excel.csv", HW1).fill(totals, 10)
    assert content.decode(encoding) == clean.decode()
    assert all(item.isascii() for items in lists.values() for item in items)


def test_two_folders_of_one_student_fill_in_nothing(sheet):
    content, lists = sheet(CANVAS).fill([(Person("mokafor"), 1.0), (Person("Mira Okafor"), 2.0)], 10)
    assert cells(content.decode()) == cells(CANVAS)
    assert lists["Left alone in the Canvas sheet"] == ["Okafor, Mira (48213): matches mokafor and Mira Okafor"]


def test_another_maximum_is_refused_unless_told_to_scale(sheet):
    with pytest.raises(Error, match=r"out of 5, but the assignment is out of 10.*--scale"):
        sheet(CANVAS, column="HW10")
    content, _ = sheet(CANVAS, column="55100", scale=True).fill([(Person("48213"), 7.0)], 10)
    assert cells(content.decode())[3][5:7] == ["3.50", "9.00"]


def test_an_assignment_that_is_worth_nothing_is_filled_in(sheet):
    worthless = sheet(CANVAS.replace("10.00", "0.00"), Assignment(id="hw1", tasks=[Task(points=0)]))
    content, _ = worthless.fill([(Person("48213"), 0.0)], 0)
    assert cells(content.decode())[3][6] == "0.00"


def test_a_column_is_never_guessed(sheet):
    with pytest.raises(Error, match=r"no column fits 'lab2'.*--column.*HW1 Layers"):
        sheet(CANVAS, Assignment(id="lab2", tasks=HW1.tasks))
    with pytest.raises(Error, match="several columns"):
        sheet(CANVAS.replace("HW10", "HW1 Essay"))


def test_moodle_is_filled_in_by_participant_and_by_group(sheet):
    worksheet = sheet(MOODLE)
    assert [line.late for line in worksheet.lines] == [timedelta(hours=26), False, False]
    content, lists = worksheet.fill([(Person("58", "Team Blue"), 6.0), (Person("mokafor"), 9.5)], 10)
    assert [row[5] for row in cells(content.decode())] == ["Grade", "9.50", "6.00", "3.00"]
    assert lists == {"Left alone in the Moodle sheet": ["Bo Chen (60): locked in Moodle"]}


def test_moodle_in_another_language_needs_only_its_column(sheet):
    text = "ID,Vollständiger Name,Bewertung,Bestwertung\nTeilnehmer/in58,Mira Okafor,,10.00\n"
    with pytest.raises(Error, match="--column"):
        sheet(text)
    content, _ = sheet(text, column="Bewertung").fill([(Person("58"), 4.0)], 10)
    assert cells(content.decode())[1][2] == "4.00"
