"""One report, drawn as text, HTML or JSON, in English or Simplified Chinese.

Start at `report.Report`. `terminal` draws it as text, and `markup` (with `curves`) as HTML. Both take their words from
`phrases` and `scores`, through `language`.
"""

from layerlab.feedback.language import translate
from layerlab.feedback.markup import marks_html, page
from layerlab.feedback.report import Finding, Report
from layerlab.feedback.terminal import marks_text

__all__ = ["Finding", "Report", "marks_html", "marks_text", "page", "translate"]
