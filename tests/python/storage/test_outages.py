"""What a failure that outlasts the retries leaves behind."""

import pytest
from served_shards import TARS, epoch, expected, loader, samples, write_shard, write_shards

import pinfeed as pf
from servers import faults
from servers.proxy import forward

pytestmark = pytest.mark.usefixtures("cache")


def test_an_epoch_and_a_checkpoint_go_on_from_the_batch_that_failed(tmp_path, nginx, proxy):
    write_shards(tmp_path)
    front = proxy(nginx)
    source = pf.WebDataset(front.url(tmp_path / TARS))
    front.fault = faults.when(r"[12]\.tar", faults.status(403))
    with loader(source) as steps:
        batches = iter(steps)
        before = samples([next(batches), next(batches)])
        for _ in range(3):
            with pytest.raises(pf.SourceError, match="403"):
                next(batches)
        state = steps.state_dict()
        front.fault = forward
        assert before + samples(batches) == expected()
        assert "" not in steps.state_dict()["dataset"]["probes"]
    with loader(pf.WebDataset(tmp_path / TARS)) as resumed:
        resumed.load_state_dict(state)
        assert before + samples(resumed) == expected()


def test_a_hub_that_stops_giving_links_refuses_every_waiting_request(tmp_path, nginx, proxy):
    path = write_shard(tmp_path / "a.tar", range(400))
    files = proxy(nginx)
    hub = faults.Hub(files.endpoint)
    files.fault, front = hub.serve, proxy(nginx, hub.resolve)
    apart = pf.Subset(pf.WebDataset(front.url(path)), range(0, 400, 2))
    hub.expire_links()
    front.fault = faults.status(401)
    with pytest.raises(pf.SourceError, match="401"):
        epoch(apart, batch_size=200)


def test_a_link_to_a_failing_server_is_resolved_again(tmp_path, nginx, proxy):
    path, mirrors = write_shard(tmp_path / "a.tar", range(4)), [proxy(nginx), proxy(nginx)]
    front = proxy(nginx, faults.redirect(mirrors[0].endpoint))
    source = pf.WebDataset(front.url(path))
    mirrors[0].fault, front.fault = faults.status(502), faults.redirect(mirrors[1].endpoint)
    assert epoch(source) == expected(range(4))


def test_a_password_with_a_bare_slash_is_not_shown(nginx):
    with pytest.raises(pf.SourceError) as caught:
        pf.WebDataset(f"http://user:top/secret@127.0.0.1:{nginx.port}/a.tar")
    assert f"http://127.0.0.1:{nginx.port}/a.tar" in str(caught.value)
    assert "secret" not in str(caught.value)
