import gzip
import io
import os
import tarfile
import zipfile
from contextlib import ExitStack
from datetime import datetime

import pytest
from benchmarks.classroom import zipped
from hypothesis import given
from hypothesis import strategies as st

from layerlab.errors import Error
from layerlab.feedback import translate
from layerlab.grading import collecting
from layerlab.grading.archives import Entry, Limits
from layerlab.grading.intake import read_class
from layerlab.lms.people import Person

CODE = b"def relu(x):\n    return x * (x > 0)\n"
NOTEBOOK = b'{"cells": [{"cell_type": "code", "source": "y = 1", "outputs": [{"text": "PICTURE"}]}]}'


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def intake(request, tmp_path):
    def read(files, **options):
        source = tmp_path / ("class" if request.param == "folder" else "class.zip")
        if request.param == "folder":
            for path, content in files.items():
                (source / path).parent.mkdir(parents=True, exist_ok=True)
                (source / path).write_bytes(content)
        else:
            wrapper = "class/" * (request.param == "wrapped zip")
            source.write_bytes(zipped({wrapper + path: content for path, content in files.items()}))
        return read_class(source, closing, **options)

    with ExitStack() as closing:
        yield read


def paths(found):
    return {handin.student.id: [file.path for file in handin.work().files] for handin in found.handins}


def collect(files):
    return collecting.collect(
        Entry(path, len(data), lambda data=data: io.BytesIO(data)) for path, data in files.items()
    )


def problems(found):
    return " ".join(map(translate, found.problems))


def test_each_file_folder_or_archive_is_a_student(intake):
    found = intake(
        {
            "hw1-ada.lee.py": CODE,
            "hw1-bo/src/layers.PY": CODE,
            "hw1-bo/.git/hooks/x.py": CODE,
            "hw1-bo/data.txt": b"1 2 3",
            "hw1-张量.zip": zipped({"a/b.zip": zipped({"作业.ipynb": NOTEBOOK}), "__MACOSX/a/._b.zip": b"\0"}),
            "hw1-zoe\u0308.ipynb.txt": NOTEBOOK,
            "README.md": b"# Week 1",
        },
        prefix="hw1-",
    )
    assert paths(found) == {
        "ada.lee": ["hw1-ada.lee.py"],
        "bo": ["layers.py"],
        "zoë": ["hw1-zoë.ipynb"],
        "张量": ["作业.ipynb"],
    }
    assert found.ignored == ["README.md"]


def test_a_canvas_download(intake):
    found = intake(
        {
            "muñozrubén_48377_9918120_my layer (2).py": CODE,
            "lindqvisttove_LATE_48290_9918001_hw1-1.ipynb": NOTEBOOK,
            "team_1_48300_9918003_main.py": b"from layers import relu",
            "team_1_48300_9918004_layers-2.py": CODE,
            "LATE_anon_Qw71x_9918201_hw1.ipynb": NOTEBOOK,
            "chenbo_48400_text.html": b"<p>Sorry</p>",
        }
    )
    assert paths(found) == {
        "48290": ["hw1-1.ipynb"],
        "48300": ["main.py", "layers.py"],
        "48377": ["my layer (2).py"],
        "48400": [],
        "anon_Qw71x": ["hw1.ipynb"],
    }
    assert [handin.student.name for handin in found.handins if handin.late] == ["lindqvisttove", ""]
    assert "only text.html" in problems(found.handins[3].work())


def test_a_module_that_canvas_renamed_gets_its_name_back_and_no_two_files_share_one(intake):
    earlier = zipped({"main.py": b"import layers", "layers.py": CODE, "old/layers.py": CODE})
    found = intake({"chenbo_48400_9918001_hw.zip": earlier, "chenbo_48400_9918002_layers-1.py": CODE})
    assert paths(found) == {"48400": ["old/old/layers.py", "main.py", "old/layers.py", "layers.py"]}


def test_a_moodle_download(intake):
    found = intake(
        {
            "Mira Okafor_771204_assignsubmission_file/nn/__init__.py": b"",
            "Mira Okafor_771204_assignsubmission_file/nn/relu.py": CODE,
            "Mira Okafor_771204_assignsubmission_onlinetext/onlinetext.html": b"Done",
            "Bo Chen_771205_assignsubmission_file_/hw1.py": CODE,
            "Participant_771206_assignsubmission_file_my_hw.py": CODE,
        }
    )
    assert paths(found) == {"771204": ["nn/__init__.py", "nn/relu.py"], "771205": ["hw1.py"], "771206": ["my_hw.py"]}
    assert found.handins[0].student == Person("771204", "Mira Okafor")


def test_a_blackboard_download_gives_the_last_attempt_with_code(intake):
    stem = "HW_1 Layers_m_okafor_attempt_2027-02-{}-21-04-09"
    receipt = f"Name: Mira Okafor (m_okafor)\r\nFiles:\r\n\tOriginal filename: 层.py\r\n\tFilename: {stem}_e5b1.py\r\n"
    found = intake(
        {
            stem.format(10) + "_first.py": CODE,
            stem.format(11) + ".txt": receipt.format(11).encode(),
            stem.format(11) + "_e5b1.py": CODE,
            stem.format(12) + "_essay.pdf": b"%PDF",
        }
    )
    [handin] = found.handins
    assert paths(found) == {"m_okafor": ["层.py"]}
    assert (handin.student.name, handin.time) == ("Mira Okafor", datetime(2027, 2, 11, 21, 4, 9))
    assert "Of 3 attempts" in translate(handin.remarks[0])


def test_blackboard_without_receipts_keeps_logins_apart(intake):
    files = {f"HW_1_{login}_attempt_2027-02-11-21-04-09_hw1.py": CODE for login in ("a_smith", "b_smith")}
    assert list(paths(intake(files))) == ["a_smith", "b_smith"]


@pytest.mark.parametrize("pack", [lambda files: {"all.zip": zipped(files)}, lambda f: {f"all/{p}": f[p] for p in f}])
def test_a_class_is_found_in_its_wrapping_though_a_file_lies_beside_it(tmp_path, pack):
    (tmp_path / "a.zip").write_bytes(zipped(pack({"ada.py": CODE, "bo/hw.py": CODE}) | {"notes.txt": b"Week 1"}))
    with ExitStack() as closing:
        found = read_class(tmp_path / "a.zip", closing)
        assert (list(paths(found)), found.ignored) == (["ada", "bo"], ["notes.txt"])


def test_a_stated_layout_is_not_second_guessed(intake):
    files = {"hw1_2027_1001_ada.py": CODE, "hw1_2027_1002_bo.py": CODE}
    assert list(paths(intake(files, layout="plain"))) == ["hw1_2027_1001_ada", "hw1_2027_1002_bo"]


def test_a_roster_with_the_registrar_s_numbers_is_matched_by_name(intake):
    found = intake({"okaformira_48213_9917734_hw1.py": CODE, "chenbo_48400_9918002_hw1.py": CODE})
    roster = [Person("2001", "Mira Okafor"), Person("2002", "Bo Chen"), Person("2003", "Bo Chen")]
    assert found.add_roster(roster) == [Person("48400", "chenbo")]
    assert [handin.student.id for handin in found.handins] == ["48213", "48400", "2002", "2003"]


def test_a_roster_names_students_and_adds_the_absent(intake):
    found = intake({"MO.py": CODE, "guest.py": CODE})
    assert found.add_roster([Person("1", "Mira", "mo@example.edu"), Person("2", "Bo")]) == [Person("guest")]
    assert [str(handin.student) for handin in found.handins] == ["Mira (MO)", "guest", "Bo (2)"]


@pytest.mark.parametrize(
    ("name", "encoding"), [("张量/作业.py", "gbk"), ("张量/作业.py", "utf-8"), ("Rubén/a.py", "cp850")]
)
def test_names_in_a_zip_that_states_no_encoding(name, encoding):
    raw = name.encode(encoding)
    archive = zipped({"x" * len(raw): CODE, "b.py": CODE}).replace(b"x" * len(raw), raw)
    assert {file.path for file in collect({"a.zip": archive}).files} == {name, "b.py"}


def test_a_tar_is_opened_and_outputs_are_dropped():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("./hw/handin.ipynb")
        member.size = len(NOTEBOOK)
        archive.addfile(member, io.BytesIO(NOTEBOOK))
    [file] = collect({"handin.tar.gz": buffer.getvalue()}).files
    assert file.path == "handin.ipynb"
    assert b"y = 1" in file.content and b"PICTURE" not in file.content


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a.py": CODE})


def bzip2():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.py", CODE)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", zipped({"ok.py": CODE, "../a.py": CODE}), "leads out of its folder"),
        ("a.zip", zipped({"x\\..\\..\\a.py": CODE}), "leads out of its folder"),
        ("a.zip", zipped({"/a.py": CODE}), "leads out of its folder"),
        ("a.zip", zipped({"a.py": b"#" * 20_000}), "unpacks past the limit"),
        ("a.zip", zipped(dict.fromkeys("abcdefghijkl", b"")), "unpacks past the limit"),
        ("a.tgz", gzip.compress(bytes(20_000)), "unpacks past the limit"),
        ("a.zip", nested(4), "nest 4 deep"),
        ("a.zip", zipped({"a.py": CODE})[:50], "could not be read"),
        ("a.zip", bzip2(), "Deflate"),
        ("a.rar", b"Rar!", "only zip and tar"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_students_archive_is_refused_with_the_cause(monkeypatch, name, content, cause):
    monkeypatch.setattr(collecting, "UNPACKED", Limits(files=10, size=10_000))
    found = collect({name: content})
    assert not found.files
    assert cause in problems(found)


def test_data_saved_as_a_script_is_left_out_and_said_to_be():
    found = collect({"data.py": b"x = 1\n" * 2_000_000, "hw.py": CODE})
    assert [file.path for file in found.files] == ["hw.py"]
    assert "data.py holds 12000000 characters" in problems(found)
    found = collect({f"data{n}.py": b"x = 1\n" * (300_000 + n) for n in range(5)} | {"hw.py": CODE})
    assert len(found.files) == 5 and "data4.py was left out" in problems(found)


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_a_link_in_a_students_folder_is_not_followed(tmp_path):
    (tmp_path / "ada.py").write_bytes(CODE)
    (tmp_path / "bo").mkdir()
    (tmp_path / "bo" / "mine.py").symlink_to(tmp_path / "ada.py")
    with ExitStack() as closing:
        assert paths(read_class(tmp_path, closing)) == {"ada": ["ada.py"], "bo": []}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped({"ada.py": CODE, "../bo.py": CODE}), "leads out"), (b"<html>", "not a zip"), (zipped({}), "no student")],
    ids=["climbs", "no zip", "empty"],
)
def test_a_bad_download_is_refused(tmp_path, content, cause):
    (tmp_path / "class.zip").write_bytes(content)
    with ExitStack() as closing, pytest.raises(Error, match=cause):
        read_class(tmp_path / "class.zip", closing)


ARCHIVE = zipped({"层.py": CODE, "b/c.zip": zipped({"d.ipynb": NOTEBOOK})})


@given(st.dictionaries(st.integers(0, len(ARCHIVE) - 1), st.integers(0, 255), min_size=1, max_size=6))
def test_a_damaged_zip_never_stops_the_class(damage):
    found = collect({"a.zip": bytes(damage.get(place, byte) for place, byte in enumerate(ARCHIVE))})
    assert all(file.path.endswith((".py", ".ipynb")) for file in found.files)


@given(st.lists(st.text("a./\\ \n\0é", max_size=6), unique=True, max_size=5))
def test_every_path_is_one_that_the_service_takes(names):
    sent = [file.path for file in collect({f"{name}.py": CODE for name in names}).files]
    assert len(set(sent)) == len(names)
    assert all(path.isprintable() and not {"", ".", ".."} & set(path.split("/")) for path in sent)
