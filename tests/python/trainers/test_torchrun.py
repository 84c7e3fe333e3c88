"""Ranks as real processes. One launch for each world size serves all the tests."""

import json

import numpy as np
import pytest

from generated.shard_files import jpeg, labelled, pixels, write_tar
from optional import require
from processes.training import PROGRAMS, run, torchrun

SAMPLES, BATCH = 25, 4  # the last step has one real sample, over all ranks


@pytest.fixture(scope="module", params=[2, 3])
def ranks(request, launcher, tmp_path_factory):
    require("torch")
    folder = tmp_path_factory.mktemp("ranks")
    write_tar(folder / "only.tar", labelled(range(SAMPLES)))
    program = [PROGRAMS / "torchrun_rank.py", folder]
    if request.param == 2:
        run(*torchrun(2), *program)
    else:
        launcher.start(program, request.param).finish()
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(request.param)]


def real_samples(ranks, case, epoch):
    steps = (step for rank in ranks for step in rank[case]["epochs"][epoch])
    return [index for step in steps for index, valid in step if valid]


@pytest.mark.parametrize("case", ["shuffled", "padded"])
def test_every_sample_of_one_shard_comes_once_an_epoch(ranks, case):
    first, second = (real_samples(ranks, case, epoch) for epoch in (0, 1))
    assert sorted(first) == sorted(second) == list(range(SAMPLES))
    assert first != second


def test_all_ranks_take_the_same_steps(ranks):
    whole = [BATCH] * (SAMPLES // (BATCH * len(ranks)))
    for case, sizes in {
        "shuffled": [*whole, 1],
        "sampler": [*whole, 1],
        "padded": [*whole, BATCH],
        "dropped": whole,
        "one_sample": [1],
    }.items():
        for rank in ranks:
            assert rank[case]["len"] == len(sizes), case
            assert [list(map(len, epoch)) for epoch in rank[case]["epochs"]] == [sizes] * 2, case


def test_fewer_samples_than_ranks_still_come_once(ranks):
    assert real_samples(ranks, "one_sample", 0) == real_samples(ranks, "one_sample", 1) == [0]


def test_distributed_evaluation_equals_that_of_one_process(ranks):
    scores = np.array([np.sum(pixels(jpeg(i))) for i in range(SAMPLES)])
    expected = [SAMPLES, scores.sum(), scores @ np.arange(SAMPLES)]
    for rank in ranks:
        assert rank["evaluation"] == [expected, expected]


def test_padding_without_the_valid_field_warns_once_on_each_rank(ranks):
    for rank in ranks:
        (warning,) = rank["warnings"]
        assert '"valid"' in warning


@pytest.mark.parametrize("case", ["by_variables", "made_early"])
def test_a_loader_made_before_the_process_group_is_sharded(ranks, case):
    for rank in ranks:
        assert rank[case] == rank["shuffled"]


def test_a_loader_used_too_early_refuses_to_disagree_with_the_group(ranks):
    for number, rank in enumerate(ranks):
        assert "first used as rank 0 of 1" in rank["used_early"]
        assert f"says rank {number} of {len(ranks)}" in rank["used_early"]


def test_a_distributed_sampler_is_not_sharded_again(ranks):
    for rank in ranks:
        assert real_samples([rank], "sampler", 1) == rank["samplers_last_epoch"]
        assert real_samples([rank], "sampler", 0) != rank["samplers_last_epoch"]
