"""The one reader of tables: CSV with any usual separator, or a workbook, with whatever stands around the data."""

import codecs
import csv
import io
import logging
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from layerlab.errors import Error
from layerlab.lms.text import key

MAX_BYTES = 64 << 20
MAX_ROWS = 200_000
MAX_COLUMNS = 2_000
MAX_TITLE_ROWS = 50

_TOTALS = {"total", "totals", "sum", "average", "mean", "合计", "总计", "平均"}
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # such bytes are carried along as they are, never guessed at
_SAVE_AS_UTF8 = "Save it as “CSV UTF-8” or as an .xlsx workbook"
# openpyxl has no error of its own for a damaged workbook: it lets through whatever its parts raise.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, SyntaxError, RuntimeError, EOFError),
    *(csv.Error, zipfile.BadZipFile, zlib.error),
)


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        """The cell without its padding; empty for a column that the table lacks."""
        return "" if column is None else unicodedata.normalize("NFC", self.cells[column]).strip()


@dataclass
class Table:
    path: Path
    header: Row
    rows: list[Row]
    separator: str
    has_bom: bool
    is_utf8: bool = True  # if not, as when Excel saves in a local code page, only its ASCII cells can be trusted

    def text(self, row: Row, column: int | None) -> str:
        """A cell that can be done without, such as a name: empty if it cannot be read."""
        return row[column] if self.is_utf8 or row[column].isascii() else ""

    def needed(self, row: Row, column: int | None) -> str:
        if self.text(row, column) != row[column]:
            raise self.error(row, f"the cell under {self.header[column]!r} cannot be read.")
        return row[column]

    def columns(self, headings: Iterable[str]) -> list[int]:
        """The columns with these headings, in the order asked for."""
        keys = [key(cell) for cell in self.header.cells]
        return [column for heading in headings for column, found in enumerate(keys) if found == key(heading)]

    def column(self, *headings: str) -> int | None:
        """The column with the first of these headings that the table has."""
        for heading in headings:
            found = self.columns([heading])
            if len(found) > 1:
                raise self.error(self.header, f"{len(found)} columns are headed {heading!r}. Keep one of them.")
            if found:
                return found[0]
        return None

    def number(self, row: Row, column: int) -> float:
        text = unicodedata.normalize("NFKC", self.needed(row, column)).replace("\u2212", "-").replace(" ", "")
        where = f"{row[column]!r} under {self.header[column]!r}"
        if self.separator != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(row, f"{where} could have a decimal comma or thousands. Write it without the comma.")
        if re.fullmatch(r"-?\d{1,3}(\.\d{3})+,\d+|-?\d*,\d+", text):
            text = text.replace(".", "").replace(",", ".")
        elif re.fullmatch(r"-?\d{1,3}(,\d{3})+\.\d+", text):
            text = text.replace(",", "")
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text):
            raise self.error(row, f"{where} is not a number. Write it like 7.5.")
        return float(text)

    def error(self, row: Row, message: str) -> Error:
        advice = "" if self.is_utf8 else f" The file is not UTF-8 text. {_SAVE_AS_UTF8}."
        return Error(f"{self.path}, line {row.line}: {message}{advice}", reason="BAD_TABLE")


def read_table(path: Path, is_header: Callable[[Collection[str]], bool], wanted: str) -> Table:
    """`is_header` is asked about the `key`s of a row's cells; `wanted` says in words what it looks for."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a table may have {MAX_BYTES >> 20} MB at most")
        data = path.read_bytes()
        is_workbook = data.startswith(b"PK\3\4")
        encoding = "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        text = "" if is_workbook else data.decode(encoding, "surrogateescape")
        has_bom, is_utf8 = data.startswith(codecs.BOM_UTF8), not _NOT_UTF8.search(text)
        found = []
        for separator, rows in _workbook(data) if is_workbook else _text(text):
            top = list(islice(rows, MAX_TITLE_ROWS))
            # A title such as "Student", or a row under the wrong separator, is narrower than the real header.
            if headers := [row for row in top if is_header({key(cell) for cell in row.cells})]:
                table = Table(path, max(headers, key=_width), [], separator, has_bom, is_utf8)
                found.append((table, chain(top[top.index(table.header) + 1 :], rows)))
        if is_workbook and len(found) > 1:
            raise ValueError(f"{len(found)} of its sheets could be the one that is meant")
        if found:
            table, below = max(found, key=lambda candidate: _width(candidate[0].header))
            if not is_utf8:
                logging.getLogger("layerlab").warning(
                    "%s is not UTF-8 text, so names and comments that are not plain ASCII are passed over.", path
                )
            return _with_rows(table, list(islice(below, MAX_ROWS + 1)))
    except OSError as failure:
        problem = failure.strerror or str(failure)
    except _DAMAGE as failure:
        problem = f"{failure}. Mend that, or save the table again as CSV"
    else:
        problem = f"none of its first {MAX_TITLE_ROWS} rows is a header with {wanted}"
        if not is_utf8:
            problem = f"it is not UTF-8 text, and {problem}. {_SAVE_AS_UTF8}"
    raise Error(f"Cannot read {path}: {problem}.", reason="BAD_TABLE")


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _text(text: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """The rows under each separator."""

    def rows(separator: str) -> Iterator[Row]:
        # The empty line at the end comes back as a row unless an open quote has swallowed it.
        lines = io.StringIO(text + "\n\n", newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=f'{separator} "' in text)
        line = 1
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1

    return ((separator, rows(separator)) for separator in ",;\t|" if separator in text[:100_000] or separator == ",")


def _workbook(data: bytes) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl

    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > 4 * MAX_BYTES:
        raise ValueError(f"a workbook may unpack to {4 * MAX_BYTES >> 20} MB at most")
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size
        rows = (["" if value is None else str(value) for value in row[:MAX_COLUMNS]] for row in sheet.values)
        yield ",", (Row(line, cells) for line, cells in enumerate(rows, 1))


def _with_rows(table: Table, rows: list[Row]) -> Table:
    """Keeps the rows that hold data, each as wide as the header."""
    width = len(table.header.cells)
    if len(rows) > MAX_ROWS or width > MAX_COLUMNS:
        raise table.error(table.header, f"a table may have {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns at most.")
    if rows and "".join(rows[-1].cells).endswith("\n\n"):
        raise table.error(rows[-1], "a quote is never closed. Close it or take it out.")
    for row in rows:
        if not any(map(key, row.cells)) or row.cells == table.header.cells:
            continue
        if any(cell.strip() for cell in row.cells[width:]):
            raise table.error(
                row,
                f"it has {len(row.cells)} cells, but the header has {width}. "
                f"Put quotes round any cell that holds {table.separator!r}.",
            )
        row.cells = (row.cells + [""] * width)[:width]
        table.rows.append(row)
    while table.rows and next(filter(None, map(key, table.rows[-1].cells))) in _TOTALS:
        table.rows.pop()
    return table
