"""One mistake makes one finding across exercises too: a network points to its wrong layer."""

from collections.abc import Sequence

from layerlab.harness.wording import error, say
from layerlab.v1 import report_pb2 as pb

# These reproduce a network's numbers with every layer right, so no layer is their cause.
_OF_THE_WIRING = ("backward_in_forward_order", "activation_after_last_layer", "activation_missing")


def relate(reports: Sequence[pb.Report]) -> None:
    """Rewrites findings in place. No part changes its state."""
    for network in (report for report in reports if report.layer == "network" and report.outcome == pb.OUTCOME_WRONG):
        own = _failed(network) - {"robustness"}
        causes = [
            r
            for r in reports
            if r.layer != "network" and r.entry in network.uses and (_failed(r) - {"robustness"} if own else _failed(r))
        ]
        errors = [f for f in network.findings if f.severity == pb.SEVERITY_ERROR and f.mistake not in _OF_THE_WIRING]
        if causes and errors:
            names = ", ".join(dict.fromkeys(report.entry for report in causes))
            pointer = error(
                say(
                    "The network uses {names}, which has a mistake of its own. See the report on that, and check the network again once it is mended.",
                    names=names,
                ),
                part=errors[0].part,
            )
            kept = [pb.Finding.FromString(f.SerializeToString()) for f in network.findings if f not in errors]
            del network.findings[:]
            network.findings.extend([pointer, *kept])


def _failed(report: pb.Report) -> set[str]:
    return {part.name for part in report.parts if part.state in (pb.PART_STATE_FAILED, pb.PART_STATE_UNWRITTEN)}
