"""Under Lightning, a loader gives what it gives a plain loop, wherever a run is resumed."""

import functools
import json

import pytest

from optional import require
from processes.training import PROGRAMS, run

# By the number of ranks. The names are those of programs/lightning_runs.py.
SETTINGS = {
    1: [
        "fresh",
        "no_validation",
        "reloaded",
        "limited",
        "validated_often",
        "limited_sampler",
        "reloaded_sampler",
        "drop_in",
        "limited_drop_in",
    ],
    2: ["fresh", "sampler"],
}
each_setting = pytest.mark.parametrize(
    ("ranks", "setting"),
    [(count, name) for count in SETTINGS for name in SETTINGS[count]],
    indirect=["ranks"],
)


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    require("lightning")

    @functools.cache
    def once(count):
        folder = tmp_path_factory.mktemp("lightning")
        run(PROGRAMS / "lightning_runs.py", folder, count, *SETTINGS[count])
        return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(count)]

    return once


@pytest.fixture
def ranks(request, launch):
    return launch(request.param)


@each_setting
def test_a_fit_sees_the_epochs_of_a_plain_loop(ranks, setting):
    steps = 2 if "limited" in setting else 4
    for rank in ranks:
        plain = rank[setting]["plain"]
        assert [len(epoch) for epoch in plain] == [4, 4, 4]
        assert [step[1] for step in plain[0]] != [step[1] for step in plain[1]]
        assert rank[setting]["trained"] == [step for epoch in plain for step in epoch[:steps]]


@pytest.mark.parametrize("ranks", SETTINGS, indirect=True)
@pytest.mark.parametrize("stage", ["trained", "validated"])
def test_every_sample_comes_once_an_epoch_despite_the_sanity_check(ranks, stage):
    for epoch in range(3):
        steps = [step for rank in ranks for step in rank["fresh"][stage] if step[0] == epoch]
        assert sorted(i for step in steps for i in step[1]) == list(range(6 * len(ranks) + 1))


@each_setting
def test_a_resumed_fit_sees_the_rest_of_an_unbroken_one(ranks, setting):
    for rank in ranks:
        unbroken = rank[setting]
        steps = len(unbroken["trained"]) // 3
        assert {f"batch-{steps}", f"epoch-{steps}", f"batch-{steps + 1}"} <= set(
            unbroken["resumed"]
        )
        for place, resumed in unbroken["resumed"].items():
            steps_done = int(place.split("-")[1])
            assert resumed["trained"] == unbroken["trained"][steps_done:], place
            assert resumed["weight"] == unbroken["weight"], place
