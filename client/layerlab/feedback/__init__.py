"""One report, drawn as text, HTML or JSON, in English or Simplified Chinese."""

from layerlab.feedback.language import translate
from layerlab.feedback.markup import marks_html, page
from layerlab.feedback.report import Finding, Report
from layerlab.feedback.terminal import marks_text

__all__ = ["Finding", "Report", "marks_html", "marks_text", "page", "translate"]
