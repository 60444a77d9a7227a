"""Replays what the hosts sent for the made-up surfaces. `python -m tests.hosts --save` records it anew."""

import copy

import pytest

from inspector.hosts.table import HOSTS
from tests.hosts import generated, made_up, recordings, searches
from tests.hosts.comparison import as_listed, compare


@pytest.fixture(scope="module")
def surfaces():
    return made_up.SURFACES | recordings.committed("probes") | generated.surfaces(range(1, 4))


@pytest.fixture(scope="module")
def listed(surfaces):
    return as_listed(surfaces)


@pytest.mark.parametrize("host_id", HOSTS)
def test_recordings_are_of_these_surfaces_and_of_the_version_that_the_view_names(host_id, surfaces):
    recorded = {
        stem: (each["digest"], each["version"]) for stem, each in recordings.committed(host_id).items()
    }
    assert recorded == {
        stem: (recordings.digest(each), HOSTS[host_id].version) for stem, each in surfaces.items()
    }


@pytest.mark.parametrize("host_id", HOSTS)
def test_the_view_is_what_the_host_sent(host_id, listed):
    found = {
        stem: compare(host_id, listed[stem], each) for stem, each in recordings.committed(host_id).items()
    }
    assert {stem: result.differences for stem, result in found.items() if result.differences} == {}


def test_the_ranking_is_what_claude_code_returned():
    recorded = recordings.committed("search")
    assert len(recorded["results"]) > 100
    assert (
        list(searches.differences(list(as_listed(recorded["surfaces"]).values()), recorded["results"])) == []
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda made: made["tools"].pop(), "only the view has it"),
        (lambda made: made["tools"].append(made["tools"][0] | {"name": "more"}), "only the host has it"),
        (lambda made: made["tools"][0].update(description="Other."), "/description"),
        (lambda made: made["tools"][0].update(deferred=0), "/deferred"),
        (lambda made: made["tools"][0]["schema"]["properties"]["a"].pop("type"), "/schema/properties/a/type"),
        (lambda made: made.update(instructions="Other."), "/instructions"),
    ],
)
def test_the_comparison_notices_a_change(change, said):
    surface = as_listed({"wire-banner": made_up.SURFACES["wire-banner"]})["wire-banner"]
    recording = copy.deepcopy(recordings.committed("opencode-anthropic")["wire-banner"])
    change(recording)
    [found] = compare("opencode-anthropic", surface, recording).differences
    assert said in found
