import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.surface.crash_output import EXCERPT_CHARACTERS, error_line, excerpt
from inspector.surface.run import Failure

FRAMES = "    at load (node:internal/modules/cjs/loader:1:2)\n" * 30
NODE = (
    f"/app/index.js:12\n  {'throw problem;' * 300}\n  ^\n\nError: No API key\n{FRAMES}"
    "  code: 'ERROR',\n}\n\nNode.js v24.1.0"
)
PYTHON = 'Traceback (most recent call last):\n  File "s.py", line 3\n    raise KeyError(k)\nKeyError: 1\nBye'
GROUP = "  | ExceptionGroup: 1\n  +-+--- 1 ---\n    |     raise OSError(x)\n    | OSError: full\n    +------"
NPM = "npm error code E404\nnpm error 404 Not Found\nnpm error 404 Try a tarball\nnpm error A complete log: x"


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (NODE, "Error: No API key"),
        (PYTHON, "KeyError: 1"),
        (GROUP, "OSError: full"),
        (NPM, "npm error 404 Not Found"),
        ("panic: no config\n\ngoroutine 1:\nmain.main()\n\t/m.go:4\nexit status 2", "panic: no config"),
        ("thread 'main' panicked at m.rs:2:5:\nno config\nnote: run with `RUST_BACKTRACE=1`", "no config"),
        ("Starting\nSet TIDES_KEY first\n}\n", "Set TIDES_KEY first"),
        ("", ""),
    ],
    ids=["node", "python", "group", "npm", "go", "rust", "plain", "empty"],
)
def test_the_one_line_cause_is_the_error(output, line):
    assert Failure("", "", output=excerpt(output)).last_error == line


def test_the_excerpt_keeps_the_file_and_line():
    assert excerpt(NODE).startswith("/app/index.js:12\n")
    assert excerpt("noise\n" * 50 + PYTHON).endswith(PYTHON)


@given(st.lists(st.sampled_from([*NODE.split("\n")[:7], *NPM.split("\n"), "Error:", "", "}"]), max_size=60))
def test_any_output_gives_a_short_excerpt_and_a_line_of_its_own(lines):
    output = "\n".join(lines)
    assert len(excerpt(output)) <= EXCERPT_CHARACTERS
    assert error_line(output) in output
