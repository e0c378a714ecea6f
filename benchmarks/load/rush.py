"""A deadline: 1,000 students a minute submit to one default server, while 200 notebooks compute and check."""

from collections.abc import Iterator

from benchmarks.load.callers import calling, crowd, submitting
from benchmarks.load.site import Site, cpu_seconds

STUDENTS_A_MINUTE, NOTEBOOKS = 1000, 200


def run(seconds: int) -> Iterator[str]:
    with Site() as site:
        server = site.serve()
        students = site.enrol(max(NOTEBOOKS, size := STUDENTS_A_MINUTE * seconds // 60))
        links, before = [student.link for student in students[:NOTEBOOKS]], cpu_seconds(server)
        with crowd(
            (submitting, students[:size], seconds),
            (calling, "Forward", links, 1, seconds),
            (calling, "check", links, 30, seconds),
        ) as tally:
            pass
        yield from tally.report()
        print(f"The server and its sandboxes used {cpu_seconds(server) - before:.0f} s of processor time.")
        yield from site.audit(students, tally.receipts)
        yield from tally.slow_forward()
