"""The real server command, with a grader that gives way when a submission's comment tells it to.

No submission can do these things from inside the sandbox, but a fault in a library or the kernel could.
"""

import os
import re
import signal
import time
from pathlib import Path

from layerlab_server.cli import main
from layerlab_server.worker.grader import Grader, GradingFailed

real_grade = Grader.grade


def grade(self, tasks, files, seed):
    if order := re.search(r"# (kill|fail|hang) while (.+) exists", files[0].content.decode()):
        action, switch = order[1], Path(order[2])
        if switch.exists():
            with switch.open("a") as tally:
                tally.write("x")
            if action == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if action == "fail":
                raise GradingFailed("as the test asked")
        while switch.exists():
            time.sleep(0.02)
    return real_grade(self, tasks, files, seed)


Grader.grade = grade
main()
