"""`m2h audit`: findings and token counts, with an exit code for CI."""

from argparse import Namespace

from inspector.audit.findings import Severity
from inspector.audit.tokens.count import tokenizer_ready
from inspector.audit.tokens.in_hosts import costs_together
from inspector.base import exits
from inspector.base.errors import InputError
from inspector.cli import output, running
from inspector.pages.audit import AuditRow
from inspector.pages.report import report, report_page


def run(options: Namespace) -> int:
    ignored = frozenset(_known(check.strip()) for given in options.ignore for check in given.split(","))
    with tokenizer_ready():  # It loads while the servers list.
        if not (results := running.named_by(options)):
            raise InputError("There is nothing to audit.")  # Passing would let a CI gate through unchecked.
        audits = running.audits(results, ignored)
        costs = costs_together(options.hosts, [each.surface for each in results])
    rows = [
        AuditRow(each.surface.name, each.run, audit, host_costs=cost)
        for each, audit, cost in zip(results, audits, costs, strict=True)
    ]
    everything = options.fail_on == Severity.INFO.label
    if options.format == "text":
        output.show(report_page(rows, everything=everything))
    elif options.format == "json":
        output.show_json(report(rows, "json"))
    elif options.format == "html":
        output.show_html(report(rows, "html", everything=everything).decode())
    else:
        output.write(report(rows, options.format, everything=everything).decode())
    failing = options.fail_on != "never" and any(
        audit.worst and audit.worst >= Severity[options.fail_on.upper()] for audit in audits
    )
    return running.exit_code(results) or (exits.FOUND if failing else 0)


def _known(check: str) -> str:
    from difflib import get_close_matches

    from inspector.audit.checks import CHECKS

    if check not in CHECKS:
        close = get_close_matches(check, CHECKS, n=1)
        hint = f'Did you mean "{close[0]}"?' if close else f"The checks are: {', '.join(sorted(CHECKS))}."
        raise InputError(f'There is no check named "{check}". {hint}')
    return check
