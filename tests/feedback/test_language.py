import subprocess
import sys
from pathlib import Path

import pytest

from layerlab.feedback import translate
from layerlab.harness.wording import say


def test_the_catalogue_is_complete_and_current_and_its_gaps_match():
    script = Path(__file__).parents[2] / "scripts/messages.py"
    result = subprocess.run([sys.executable, "-Xutf8", script, "--check"], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("variables", "word"),
    [
        ({"LAYERLAB_LANG": "zh"}, "未找到"),
        ({"LANG": "zh_CN.GBK"}, "未找到"),
        ({"LC_ALL": "Chinese (Simplified)_China.936", "LANG": "C"}, "未找到"),
        ({"LAYERLAB_LANG": "en", "LANG": "zh_CN.UTF-8"}, "not found"),
        ({"LANG": "de_DE.UTF-8"}, "not found"),
    ],
)
def test_the_choice_of_language(variables, word, monkeypatch):
    for name in ("LAYERLAB_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert translate(say("not found")) == word


def test_a_sentence_from_a_newer_server_stays_in_english():
    assert translate(say("Something new about {x}.", x=1), "zh") == "Something new about 1."
