import zipfile

import openpyxl
import pytest
from benchmarks.classroom import zipped
from hypothesis import given
from hypothesis import strategies as st

from layerlab.errors import Error
from layerlab.lms.marks import read_marks
from layerlab.lms.people import Directory, Person
from layerlab.lms.roster import read_roster
from layerlab.v1.assignment_pb2 import Task

ROSTER = 'student,name,email\nmokafor,"Okafor, Mira",mo@example.edu\nzhang,张量,zl@example.edu\n'
PEOPLE = [Person("mokafor", "Okafor, Mira", "mo@example.edu"), Person("zhang", "张量", "zl@example.edu")]
TASKS = [Task(id="gelu", points=2), Task(id="essay", points=4, manual=True)]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


def separated(separator):
    return ROSTER.replace(",", separator).replace(f"{separator} ", ", ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        ROSTER,
        ROSTER.replace("\n", "\r\n"),
        ROSTER.replace("\n", "\r"),
        separated("\t"),
        "sep=;\n" + separated(";"),
        "Student\nSpring, 2027\n\n" + ROSTER,
        ROSTER.replace("\n", ",\n,,,\n  \n"),
        ROSTER.replace("student,name,email", " STUDENT_ID , Full Name,E-mail"),
        ROSTER.replace("student,name,email", "学号,姓名,邮箱"),
        ROSTER + "Total,2,\n",
        ROSTER + ROSTER,
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(saved, text, encoding):
    assert read_roster(saved(text, encoding)) == PEOPLE


@pytest.mark.parametrize(("name", "encoding"), [("张量", "gbk"), ("Zoë Müller", "cp1252"), ("ソ表", "shift_jis")])
def test_a_local_code_page_costs_only_the_names_and_says_so(saved, caplog, name, encoding):
    assert read_roster(saved(ROSTER.replace("张量", name), encoding)) == [
        PEOPLE[0],
        Person("zhang", "", PEOPLE[1].email),
    ]
    assert "not UTF-8" in caplog.text
    text = f"student,name,essay,reason,{name}\nmokafor,{name},3.5,{name},\nzhang,,,,\n"
    assert marks(saved(text, encoding)) == [("mokafor", "essay", 3.5), ("zhang", "essay", None)]
    with pytest.raises(Error, match=r"line 2.*not UTF-8"):
        marks(saved(f"student,essay\nzhang,{name}", encoding))


def test_gbk_that_happens_to_be_utf8_is_not_believed(saved):
    assert read_roster(saved("id,name\n1,陆\n2,张量\n", "gbk")) == [Person("1"), Person("2")]


def test_a_quoted_cell_may_end_in_another_separator(saved):
    assert read_roster(saved('id,name\n1,"Mira;"\n2,Bo\n')) == [Person("1", "Mira;"), Person("2", "Bo")]


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["Class list"], [], ["ID", "First name", "Last name"], [2027001, "Mira", "Okafor"]):
        sheet.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == [Person("2027001", "Mira Okafor")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "roster.xlsx")
    with pytest.raises(Error, match="2 of its sheets"):
        read_roster(tmp_path / "roster.xlsx")


@pytest.mark.parametrize("damage", ["packing", "attribute"])
def test_a_damaged_workbook_is_refused(tmp_path, damage):
    openpyxl.Workbook().save(path := tmp_path / "roster.xlsx")
    with zipfile.ZipFile(path) as whole:
        parts = {name: whole.read(name).replace(b"sheetId", b"sheetIb") for name in whole.namelist()}
        start = whole.getinfo("xl/workbook.xml").header_offset + 30 + len("xl/workbook.xml")
    saved = path.read_bytes()
    path.write_bytes(zipped(parts) if damage == "attribute" else saved[:start] + b"\xff" + saved[start + 1 :])
    with pytest.raises(Error, match="save the table again"):
        read_roster(path)


def test_a_canvas_gradebook_serves_as_a_roster(saved):
    text = 'Student,ID,SIS Login ID,Section\n,,,Manual Posting\n  Points Possible,,,\n"Okafor, Mira",48213,mo,A\n'
    assert read_roster(saved(text)) == [Person("48213", "Okafor, Mira", "", ("mo",))]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (ROSTER.replace("student,name,email", "学号,姓名,邮箱"), "gbk", "not UTF-8.*CSV UTF-8"),
        ("name\nMira\n张量\n", "gbk", "line 3: the cell under 'name' cannot be read.*not UTF-8"),
        ("", "utf-8", "header"),
        ("student,name\n", "utf-8", "no students"),
        ("student,name\nmo,Okafor, Mira\n", "utf-8", "line 2: it has 3 cells"),
        ("student,name\nmo,Mira\nmo,Moe\n", "utf-8", "line 3: 'mo' is also someone else's"),
        ("student,name\n,Mira\n", "utf-8", "line 2: the cell under 'student' is empty"),
        ('student,name\nmo,"Mira\nzl,Liang\n', "utf-8", "quote"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(saved, text, encoding, cause):
    with pytest.raises(Error, match=cause):
        read_roster(saved(text, encoding))


@given(st.sampled_from([b"", b"PK\3\4", b"student,name\n", b"\xff\xfe"]), st.binary(max_size=40))
def test_any_bytes_give_a_roster_or_our_error(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(start + rest)
    try:
        assert all(person.id for person in read_roster(path))
    except Error as failure:
        assert "any.csv" in str(failure)


def marks(path):
    scores = read_marks(path, TASKS, PEOPLE)
    return [(score.student, score.task, score.score if score.HasField("score") else None) for score in scores]


@pytest.mark.parametrize(
    "text",
    [
        "student,essay\nmokafor,3.5\nzhang,\n",
        "Student;Essay (4 points)\nMOKAFOR;3,5\nzhang;-\n",
        "email,score\nmo@example.edu,３.５\nzl@example.edu,\n",
        "name,marks\nMira Okafor, 3.50 \n张量,\nSomeone Else,\n",
        "student,name,status,score,gelu,essay\nmokafor,,graded,,1,3.5\nzhang,,,,2,awaiting marks\n",
    ],
)
def test_marks_read_the_same_however_they_were_typed(saved, text):
    assert marks(saved(text)) == [("mokafor", "essay", 3.5), ("zhang", "essay", None)]


def test_exercises_with_like_ids_each_get_their_own_column(saved):
    def read(text):
        tasks = [Task(id=name, points=4, manual=True) for name in ("1", "1(a)", "1 (b)", "1.1", "11")]
        return {score.task: score.score for score in read_marks(saved(text), tasks, PEOPLE)}

    assert read("student,1(A),1b (4 points),1.1\nzhang,1,2,3") == {"1(a)": 1, "1 (b)": 2, "1.1": 3}
    assert read("student,1 [4],11\nzhang,1,2") == {"1": 1, "11": 2}
    with pytest.raises(Error, match=r"'1-1' could be 1\.1 or 11"):
        read("student,1-1\nzhang,1")


@pytest.mark.parametrize(("automatic", "manual"), [("1(a)", "1"), ("1.1", "11")])
def test_an_automatic_exercises_column_is_not_marks_for_a_like_manual_one(saved, automatic, manual):
    tasks = [Task(id=automatic, points=4), Task(id=manual, points=4, manual=True)]
    scores = read_marks(saved(f"student,{automatic},{manual}\nzhang,1,3"), tasks, PEOPLE)
    assert [(score.task, score.score) for score in scores] == [(manual, 3)]


@pytest.mark.parametrize("heading", ["q1 (2)", "Q1[2]", "q1（２）", "q1 ( 2 )"])
@pytest.mark.parametrize("other", ["q12", "q1.2"])
def test_the_points_in_a_heading_are_no_part_of_the_id(saved, heading, other):
    tasks = [Task(id=name, points=2, manual=True) for name in ("q1", other)]
    assert [score.task for score in read_marks(saved(f"student,{heading}\nzhang,1"), tasks, PEOPLE)] == ["q1"]


def test_an_override_needs_a_column_that_says_so(saved):
    text = "student,gelu,gelu override,total override\nzhang,0,2,5\n"
    assert marks(saved(text)) == [("zhang", "gelu", 2), ("zhang", "", 5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,essay\nzhang,5", "from 0 to 4, not 5"),
        ("student,essay\nzhang,-1", "from 0 to 4"),
        ("student,essay\nzhang,nan", "not a number"),
        ("student,essay\nzhang,3/4", "not a number"),
        ('student,essay\nzhang,"1,250"', "decimal comma or thousands"),
        ("student,essay\nzhnag,1", "'zhnag' is not one student"),
        ("student,essay\nzhang,1\nZhang,2", "line 2 too"),
        ("student,esay\nzhang,1", "any of: essay, gelu override"),
        ("student,essay,gelu overide\nzhang,1,2", "'gelu overide' overrides nothing.*gelu override"),
        ("student,essay,Essay\nzhang,1,2", "2 columns"),
        ("student,score,max_score,gelu\nzhang,1,6,1", "any of: essay"),
    ],
)
def test_doubtful_marks_are_refused_with_the_cause(saved, text, cause):
    with pytest.raises(Error, match=cause):
        marks(saved(text))


def test_people_are_matched_only_beyond_doubt():
    directory = Directory(
        [Person("007", "Wei Zhang"), Person("8", "Wei Zhang"), Person("9", "Okafor, Mira", "mo@example.edu")]
    )
    assert directory.find(Person("7")) == 0
    assert directory.find(Person("MO")) == directory.find(Person("mira_okafor")) == 2
    assert directory.find(Person("Zhang Wei")) is None
    assert directory.find(Person("10", "Mira Okafor")) is None
