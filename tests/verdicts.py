"""Reading a report in a test."""

import json


def errors(report):
    return [finding.mistake for finding in report.findings if finding.severity == "error"]


def notes(report):
    return [finding.mistake for finding in report.findings if finding.severity == "note"]


def parts(report):
    return json.loads(report.json())["reports"][0]["parts"]


def conventions(report):
    return dict(report.messages[0].conventions)
