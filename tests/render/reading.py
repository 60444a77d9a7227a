"""What the tests of displays and pages share."""

from hypothesis import strategies as st

from inspector.render.document import Line
from inspector.render.flatten import flatten

KEYWORDS = [
    *("type", "properties", "required", "items", "prefixItems", "additionalProperties", "patternProperties"),
    *("anyOf", "oneOf", "allOf", "not", "if", "$ref", "$defs", "$id", "enum", "const", "default", "title"),
    *("description", "minimum", "maxItems", "dependencies", "examples", "name", "a"),
]
WORDS = ["object", "array", "null", "a", "", "#", "#/$defs/a", "#/properties/a", "http://[", "\x1b", "\ud800"]
any_json = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=4),
    max_leaves=15,
)


def tags(text):
    return "".join(chr(0xE0000 + ord(each)) for each in text)


def opened(document):
    return list(flatten(document, lambda path, fold: True))


def spans_of(block):
    return block.spans if isinstance(block, Line) else [span for cell in block.cells for span in cell]


def shown(block):
    return "".join(span.text for span in spans_of(block))


def copied(block):
    return "".join(span.text if span.source is None else span.source for span in spans_of(block))
