"""Writes docs/checks.md from the checks' explanations and the table of limits."""

from pathlib import Path

from inspector.audit.checks import CHECKS
from inspector.hosts.limits import COMPILED, LIMITS

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
COMMAND = "python -m tests.audit.reference"

OPENING = f"""<!-- Generated from inspector/audit/. To update it, run: {COMMAND} -->
# Checks

What [the audit](audit.md) looks for. The ids are stable.

| Severity | Meaning |
|---|---|
| error | A MUST of the specification is broken, or a major host loses tools or whole requests |
| warning | Something is altered, or fails for some |
| info | Advice |

What is said of hosts and model APIs comes from their source code, documentation and issue reports.
None was run.

## Limits

Compiled in {COMPILED}. Hosts change these often.

| Limit | Of | Source |
|--:|---|---|"""


def link(source):
    return "[{}]({})".format(*source.value) if source else "This project's choice"


def text():
    lines = [OPENING, *(f"| {each} | {each.meaning} | {link(each.source)} |" for each in LIMITS.values())]
    for _, check in sorted(CHECKS.items()):
        severities = " or ".join(each.label for each in sorted(check.severities, reverse=True)).capitalize()
        lines += ["", f"## {check.id}", "", f"**{severities}.** {check.condition}", "", check.consequence]
        lines += ["", f"**Fix:** {check.fix}"]
        lines += ["", f"Sources: {', '.join(map(link, check.sources))}."] if check.sources else []
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
