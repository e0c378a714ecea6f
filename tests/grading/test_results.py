import pytest

from grading.running import rows
from layerlab.errors import Error
from layerlab.grading.results import Results
from layerlab.harness.wording import error, say
from layerlab.v1 import assignment_pb2 as marks
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1 import report_pb2 as reports

ASSIGNMENT = pb.Assignment(id="hw1", title="Homework <1>", tasks=[marks.Task(id="relu", points=10)])
MARKUP = '<img src=x onerror="document.title=1">'


def a_grade(student, score=None, mistake=""):
    states = {"output": reports.PART_STATE_PASSED}
    states["grad_input"] = reports.PART_STATE_FAILED if mistake else reports.PART_STATE_PASSED
    report = reports.Report(layer="relu", parts=[reports.Part(name=n, state=s) for n, s in states.items()])
    if mistake:
        report.findings.append(error(say("It gave 3."), say("The lesson."), mistake=mistake))
    mark = marks.Mark(task="relu", status=marks.MARK_STATUS_GRADED, score=score, max_score=10, report=report)
    result = pb.Result(status=pb.GRADE_STATUS_FINAL, score=score, subtotal=score, max_score=10, marks=[mark])
    if score is None:
        result.status, result.marks[0].status = pb.GRADE_STATUS_NEEDS_REVIEW, marks.MARK_STATUS_NEEDS_REVIEW
        result.marks[0].report.findings.append(error(say("{file} is damaged.", file=f"{student}.py")))
    return pb.Grade(student=pb.Member(id=student), result=result)


def written(out, grades):
    results = Results(out, ASSIGNMENT)
    for grade in grades:
        results.add(grade)
    return results.finish("--marks")


def test_names_stay_text_and_each_has_a_page_of_its_own(tmp_path):
    names = ["=1+1", "@x", "-2", "a;=b", "../up", "Ada", "ada", "CON", "张量", "\x1b[2J", "长" * 200]
    summary = written(tmp_path, [a_grade(name) for name in names])
    assert (tmp_path / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,name,status,score,max_score,relu,")
    assert {"'=1+1", "'@x", "'-2", "a;'=b", "张量"} < rows(tmp_path).keys()
    pages = {row["feedback"] for row in rows(tmp_path).values()}
    assert pages == {f"feedback/{page.name}" for page in (tmp_path / "feedback").iterdir()}
    assert len({page.lower() for page in pages}) == len(names)
    assert "\x1b" not in summary


def test_two_runs_do_not_share_a_folder(tmp_path):
    first, second = Results(tmp_path, ASSIGNMENT), Results(tmp_path, ASSIGNMENT)
    with first.alone(), pytest.raises(Error, match="Another run"), second.alone():
        pass


def test_a_class_of_none_has_a_report(tmp_path):
    assert written(tmp_path, []).startswith("0 students")
    assert "No known mistake" in (tmp_path / "report.html").read_text("utf-8")


@pytest.fixture
def page(browser, tmp_path):
    grades = [a_grade("Ada #1", 5.5, "upstream_ignored"), a_grade("Bo", 9, "stale_cache"), a_grade(MARKUP)]
    written(tmp_path, [*grades, a_grade("Cy", 0, "upstream_ignored"), *(a_grade(f"Zed {n}", 10) for n in range(297))])
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda failure: trouble.append(failure))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    yield page
    page.close()
    assert trouble == []


def column(page, place):
    return [cell.strip() for cell in page.locator(f"tbody td:nth-child({place})").all_text_contents()]


@pytest.mark.slow
def test_the_report_shows_the_class(page):
    assert page.title() == "Homework <1> · class report"
    assert [bar.strip() for bar in page.locator(".column").all_inner_texts()] == [
        {0: "1", 5: "1", 9: "1", 10: "297"}.get(tenth, "") for tenth in range(11)
    ]
    assert page.locator(".part b").all_inner_texts() == ["100%", "99%"]
    assert page.locator(".lesson code").all_inner_texts() == ["upstream_ignored", "stale_cache"]
    assert page.locator("#mistake-upstream_ignored .who a").all_inner_texts() == ["Ada #1", "Cy"]
    assert f"{MARKUP}.py is damaged." in page.inner_text("#review")
    for width in (360, 1024, 1920):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
    page.locator("tbody").get_by_text("Ada #1").click()
    page.wait_for_url("**/feedback/*")
    assert "5.5 / 10" in page.inner_text("body")


@pytest.mark.slow
def test_the_table_sorts_and_filters(page):
    page.get_by_role("button", name="Score").click()
    assert column(page, 3)[:4] == ["0", "5.5", "9", "10"]
    page.get_by_role("button", name="Score").click()
    page.get_by_role("button", name="Show all 301").click()
    assert column(page, 3)[-4:] == ["9", "5.5", "0", ""]
    page.get_by_role("searchbox").fill("zed 296")
    assert column(page, 1) == ["Zed 296"]


@pytest.mark.slow
def test_hidden_names_are_nowhere_on_the_screen_even_after_a_reload(page):
    page.get_by_role("switch", name="Hide names").check()
    page.get_by_role("link", name="to review").click()
    for _ in range(2):
        assert not any(name in page.inner_text("body") for name in ("Ada", "Zed", "onerror"))
        assert page.locator("a[href^=feedback]:visible").count() == 0
        assert column(page, 3)[0] == "10"
        page.reload()
    page.get_by_role("switch", name="Hide names").uncheck()
    assert "Ada #1" in page.inner_text("body")
