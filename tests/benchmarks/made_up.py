"""Made-up tools that read like real ones: the same seed always gives the same list."""

import json
from random import Random

_AREAS = """billing calendar catalog chat cluster docs drive fleet helpdesk ledger library mail metrics
payroll pipeline registry shipping survey tracker warehouse""".split()  # noqa: SIM905
_THINGS = """account alert attachment booking branch budget campaign channel comment contact contract coupon
customer dashboard dataset deployment device document event folder incident invoice label lease meeting
message milestone order parcel payment policy project receipt release report review schedule shipment
ticket webhook""".split()  # noqa: SIM905
_READING = ("get", "list", "search", "count", "export", "compare", "preview", "validate")
_WRITING = ("create", "update", "move", "copy", "assign", "restore", "publish")
_DESTROYING = ("delete", "archive", "cancel")

_OPENINGS = (
    "{Verb} {thing} records in the {area} workspace.",
    "{Verb} one {thing}, together with each {other} that refers to it.",
    "Use this to {verb} any {thing} that the signed-in user can see in {area}.",
    "{Verb} the {thing} that belongs to a given {other}.",
)
_SENTENCES = (
    "Results come newest first, at most {number} to a page.",
    "Call `{area}_get_{other}` first if you know only the {other}'s name.",
    "The caller needs the `{area}.{thing}` scope; without it the answer is empty.",
    "Times are in UTC unless the {other} names its own zone.",
    "Any {thing} that was archived more than {number} days ago is left out.",
    "Prefer a narrow query, as a large workspace can hold millions of {thing} records.",
    "**Never** guess an identifier: ask the user which {thing} they mean.",
    "The change shows in the {other} history within {number} seconds.",
    "Amounts are whole numbers in the currency's smallest unit, so €{number} is {number}00.",
    "When the {other} is locked, the call fails and names who holds the lock.",
    "Repeating a call with the same key returns the first result — nothing happens twice.",
    "Fields that the plan does not include come back as `null`.",
    "Each workspace may make {number} such calls a minute.",
    "Text is matched without regard to case or accents, so “cafe” finds “Café”.",
    "This does not notify the owner of the {other}, who can still see it in the audit log.",
    "If several match, the {thing} that changed last wins.",
)
_REMARKS = (
    "Leave it out to use the workspace's default.",
    "As returned by `{area}_list_{other}`.",
    "Ignored when the {other} is archived.",
    "Only an administrator may set this.",
    "",
    "",
)
_PARAMETERS = (
    ("{thing}_id", "The identifier of the {thing}.", {"type": "string", "pattern": "^[a-z0-9-]+$"}),
    ("{other}_ids", "Each {other} to include.", {"type": "array", "items": {"type": "string"}}),
    ("query", "Words to look for in the {thing}'s title.", {"type": "string", "maxLength": 200}),
    ("limit", "How many to return.", {"type": "integer", "minimum": 1, "maximum": 500, "default": 50}),
    ("cursor", "Where the last page ended.", {"type": "string"}),
    ("status", "The state of the {thing}.", {"type": "string", "enum": ["draft", "open", "held", "closed"]}),
    ("order", "Which end comes first.", {"type": "string", "enum": ["oldest", "newest"]}),
    ("since", "The earliest change to consider.", {"type": "string", "format": "date-time"}),
    ("owner", "The address of whoever holds the {other}.", {"type": "string", "format": "email"}),
    ("dry_run", "Report what would happen, and change nothing.", {"type": "boolean", "default": False}),
    ("note", "Free text, kept with the {thing}.", {"anyOf": [{"type": "string"}, {"type": "null"}]}),
    ("threshold", "The lowest score that counts.", {"type": "number", "minimum": 0, "maximum": 1}),
)


def tools(count: int, seed: int = 0) -> list[dict]:
    """Valid tools with distinct names, mostly 1 to 2 KB each. A longer list starts with the shorter one."""
    random, made = Random(seed), {}
    for number in range(count):
        tool = _tool(random)
        if tool["name"] in made:
            tool["name"] += f"_{number}"
        made[tool["name"]] = tool
    return json.loads(json.dumps(list(made.values())))  # So that no two tools share a part.


def revised(originals: list[dict], seed: int = 0) -> list[dict]:
    """A later release: of each hundred tools, about one is gone, one is new and four have changed."""
    random, later = Random(seed), []
    for tool in json.loads(json.dumps(originals)):
        schema = tool["inputSchema"]
        match random.randrange(100):
            case 0:
                continue
            case 1:
                later.append(tool | {"name": f"{tool['name']}_v2"})
            case 2 | 3:
                tool["description"] += "\n\nThis now also covers records that other workspaces share."
            case 4:
                schema["properties"]["region"] = {"type": "string", "description": "Where the data is kept."}
                schema["required"].append("region")
            case 5:
                schema["properties"].popitem()
        later.append(tool)
    return later


def _tool(random):
    verb, area = random.choice(_READING + _WRITING + _DESTROYING), random.choice(_AREAS)
    thing, other = random.sample(_THINGS, 2)

    def fill(text):
        number = random.randrange(2, 400)
        return text.format(verb=verb, Verb=verb.title(), area=area, thing=thing, other=other, number=number)

    tool = {
        "name": f"{area}_{verb}_{thing}",
        "description": _description(random, fill),
        "inputSchema": _object(random, fill, random.randint(3, 6)),
    }
    if random.random() < 0.3:
        tool["title"] = f"{verb.title()} {thing}"
    if random.random() < 0.6:
        tool["annotations"] = {"readOnlyHint": verb in _READING, "destructiveHint": verb in _DESTROYING}
    return tool


def _description(random, fill):
    sentences = [fill(each) for each in random.sample(_SENTENCES, random.randint(5, 10))]
    paragraphs = [fill(random.choice(_OPENINGS))]
    while sentences:
        size = random.randint(2, 4)
        some, sentences = sentences[:size], sentences[size:]
        paragraphs.append("\n- ".join(["Keep in mind:", *some]) if random.random() < 0.3 else " ".join(some))
    return "\n\n".join(paragraphs)


def _object(random, fill, size, nesting=0.35):
    properties = {
        fill(name): schema | {"description": fill(f"{text} {random.choice(_REMARKS)}").strip()}
        for name, text, schema in random.sample(_PARAMETERS, size)
    }
    required = list(properties)[: random.randint(1, size - 1)]
    if random.random() < nesting:
        inner = _object(random, fill, random.randint(2, 3), nesting / 2)
        name, schema = random.choice((("options", inner), ("rules", {"type": "array", "items": inner})))
        properties[name] = schema | {"description": fill("How to treat each {other}.")}
    return {"type": "object", "properties": properties, "required": required}
