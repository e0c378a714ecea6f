"""Finding a student in a list that someone else wrote."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from layerlab.lms.text import key, one_line


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str = ""
    email: str = ""
    other_ids: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """One odd name must not have the Course service refuse a whole batch."""
        for field in ("id", "name", "email"):
            object.__setattr__(self, field, one_line(getattr(self, field))[:200])

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name and self.name != self.id else self.id


class Directory:
    def __init__(self, people: Sequence[Person]) -> None:
        self._people = people
        self._index: dict[tuple[int, str], list[int]] = defaultdict(list)
        for place, person in enumerate(people):
            for clue in _clues(person):
                self._index[clue].append(place)

    def find(self, person: Person) -> int | None:
        """The place of the one entry that is this person; None when there is none, or no telling which."""
        clues = _clues(person)
        for strength in sorted({strength for strength, _ in clues}):
            places = {place for clue in clues if clue[0] == strength for place in self._index.get(clue, ())}
            if len(places) > 1:
                namesakes = [place for place in places if _names(self._people[place].name) & _names(person.name)]
                return namesakes[0] if len(namesakes) == 1 else None
            if places:
                place = places.pop()
                return None if strength == _NAME and _told_apart(person, self._people[place]) else place
        return None


_EXACT, _LOOSE, _NAME = range(3)


def _clues(person: Person) -> set[tuple[int, str]]:
    ids = [text for text in (person.id, person.email, *person.other_ids) if text]
    return {
        *((_EXACT, text) for text in ids),
        *((_LOOSE, _loose(text)) for text in ids),
        *((_NAME, name) for name in _names(person.name or person.id)),
    }


def _loose(text: str) -> str:
    """A login is the start of an email address, and a spreadsheet turns the id 007 into 7, 7.0 or '007."""
    text = unicodedata.normalize("NFKC", text).casefold().removeprefix("'").partition("@")[0]
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", text)


def _names(name: str) -> set[str]:
    """ "Okafor, Mira", "Mira Okafor" and "okaformira" are one name."""
    words = [key(word) for word in re.split(r"[\s,._]+", name)][:8]
    return {key("".join(words[turn:] + words[:turn])) for turn in range(len(words))} - {""}


def _told_apart(first: Person, second: Person) -> bool:
    """Namesakes with different numbers or different addresses are different people."""
    return (first.id.isdigit() and second.id.isdigit()) or bool(first.email and second.email)
