"""A list of students, with whatever headings the registrar or the LMS gave it."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from layerlab.errors import Error
from layerlab.lms.people import Person
from layerlab.lms.table import Row, Table, read_table
from layerlab.lms.text import key

_IDS = (
    *("student id", "id", "student number", "student no", "id number", "user id", "sid", "学号"),
    *("login", "username", "net id", "sis login id", "sis user id", "roster identifier", "github username"),
)
_NAMES = ("name", "full name", "student name", "姓名")
_EMAILS = ("email", "email address", "student email", "mail", "邮箱", "电子邮箱")
_HEADINGS = {key(heading) for heading in (*_IDS, *_NAMES, *_EMAILS, "student")}
# Rows that a Canvas gradebook has under its header.
_NOT_PEOPLE = {"", "pointspossible"}


def names_students(headings: Collection[str]) -> bool:
    return not _HEADINGS.isdisjoint(headings)


def read_roster(path: Path) -> list[Person]:
    table = read_table(path, names_students, "a column such as `student`, `id`, `name` or `email`")
    people: dict[str, tuple[Row, Person]] = {}
    for row, person in people_in(table):
        first, same = people.setdefault(person.id, (row, person))
        if same != person:
            raise table.error(row, f"{person.id!r} is also someone else's id, on line {first.line}. Ids must differ.")
    if not people:
        raise Error(f"{path} has a header but no students.", reason="BAD_TABLE")
    return [person for _, person in people.values()]


def people_in(table: Table) -> Iterator[tuple[Row, Person]]:
    """Who each row is about."""
    id_column = table.column(*_IDS, "student", *_EMAILS, *_NAMES)
    name_column = table.column(*_NAMES, *(["student"] if table.columns(_IDS) else []))
    given, family = table.column("first name", "given name"), table.column("last name", "surname", "family name")
    email_column, other_ids = table.column(*_EMAILS), table.columns(_IDS)[1:]
    for row in table.rows:
        text = partial(table.text, row)
        name = " ".join((text(name_column) or f"{text(given)} {text(family)}").split())
        if table.needed(row, id_column):
            yield row, Person(row[id_column], name, text(email_column), tuple(map(text, other_ids)))
        elif key(row[name_column] or name) not in _NOT_PEOPLE or key(row[email_column]) or name_column is None:
            raise table.error(row, f"the cell under {table.header[id_column]!r} is empty. Fill it in or drop the row.")
