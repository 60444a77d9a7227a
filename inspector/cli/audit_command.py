"""`m2h audit`: findings and token counts, with an exit code for CI."""

from argparse import Namespace
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from inspector.audit.findings import Audited, Cost, Severity
from inspector.audit.tokens import CountFailed, count_tokens, tokenizer_ready
from inspector.base.errors import InputError
from inspector.cli import output, running
from inspector.pages.audit import AuditRow
from inspector.pages.report import punctuated, report, report_page

_FOUND = 1


def run(options: Namespace) -> int:
    with tokenizer_ready():  # It loads while the servers list.
        ignored = _check_ids(options.ignore)
        results = running.results(options)
        audits = _audits(results, ignored)
    rows = [AuditRow(each.surface.name, each.run, audit) for each, audit in zip(results, audits, strict=True)]
    everything = options.fail_on == Severity.INFO.label
    if options.format == "text":
        output.show(punctuated(report_page(rows, everything=everything)))
    elif options.format == "json":
        output.show_json(report(rows, "json"))
    else:
        output.write(report(rows, options.format, everything=everything).decode())
    failing = options.fail_on != "never" and any(
        audit.worst and audit.worst >= Severity[options.fail_on.upper()] for audit in audits
    )
    return running.exit_code(results) or (_FOUND if failing else 0)


def _check_ids(given: Sequence[str]) -> frozenset[str]:
    from inspector.audit.checks import CHECKS

    ids = [each.strip() for words in given for each in words.split(",")]
    for check in ids:
        if check not in CHECKS:
            from difflib import get_close_matches

            close = get_close_matches(check, CHECKS, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"The checks are: {', '.join(sorted(CHECKS))}."
            raise InputError(f'There is no check named "{check}". {hint}')
    return frozenset(ids)


def _audits(results: Sequence[running.Result], ignored: frozenset[str]) -> list[Audited]:
    from inspector.audit.run import check_across, check_server

    surfaces = [result.surface for result in results]
    counting = ThreadPoolExecutor(1)
    try:
        costs = [counting.submit(count_tokens, surface) for surface in surfaces]
        across = check_across(surfaces)
        found = [check_server(surface) + across[surface.name] for surface in surfaces]
        return [
            Audited(surface, findings, _counted(cost), ignored.union(entry.ignored_checks if entry else ()))
            for (surface, entry, *_), findings, cost in zip(results, found, costs, strict=True)
        ]
    finally:
        counting.shutdown(wait=False, cancel_futures=True)


def _counted(cost: Future[Cost]) -> Cost | None:
    try:
        return cost.result()
    except CountFailed as error:
        output.say(f"m2h: {error}")
        return None
