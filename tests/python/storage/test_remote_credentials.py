"""Credentials reach the server that they are for, and nothing else."""

import base64
import datetime
import json
import sys
import traceback
import warnings

import pytest
from served_shards import TARS, epoch, expected, loader, write_shards

import pinfeed as pf
from generated.shard_files import jpeg, write_tar
from optional import require
from servers import faults
from servers.environment import KEY, SECRET

pytestmark = pytest.mark.usefixtures("cache")
HIDDEN = "hunter2"
BASIC = base64.b64encode(f"user:{HIDDEN}".encode()).decode()


@pytest.fixture
def shards(tmp_path):
    write_shards(tmp_path / "shards")
    return tmp_path / "shards" / TARS


@pytest.fixture(params=["botocore", "native"])
def reader(request, monkeypatch):
    """Who reads the AWS variables and files."""
    require("botocore")
    if request.param == "native":
        for name in [name for name in sys.modules if name.split(".")[0] == "botocore"]:
            monkeypatch.setitem(sys.modules, name, None)


@pytest.fixture
def no_keys(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")


def as_s3(nginx, path):
    """nginx serves a path-style request too, and ignores its signature."""
    return "s3:/" + nginx.target(path)


@pytest.fixture(params=["headers", "user", "query", "aws"])
def secretly(request, nginx, monkeypatch):
    """A function from a proxy and a path to the arguments of a source that has HIDDEN in them."""

    def arguments(front, path):
        url, storage = front.url(path), {}
        if request.param == "headers":
            storage["headers"] = {"Authorization": f"Bearer {HIDDEN}", "X-Key": HIDDEN}
        elif request.param == "user":
            url = url.replace("://", f"://user:{HIDDEN}@")
        elif request.param == "query":
            url += f"?token={HIDDEN}"
        else:
            monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", HIDDEN + "secret")
            monkeypatch.setenv("AWS_SESSION_TOKEN", HIDDEN + "token")
            url, storage["endpoint"] = as_s3(nginx, path), front.endpoint
        return {"shards": url, "storage": pf.Storage(**storage)}

    return arguments


def has_secret(thing):
    return any(text in str(thing) for text in (HIDDEN, BASIC, faults.Hub.SIGNATURE))


def test_credentials_do_not_follow_a_redirect_to_another_port(shards, nginx, proxy, secretly):
    files = proxy(nginx)
    hub = faults.Hub(files.endpoint)
    front, files.fault = proxy(nginx, hub.resolve), hub.serve
    assert epoch(pf.WebDataset(**secretly(front, shards))) == expected()
    assert all(has_secret(each) for each in front.requests)
    assert files.requests
    for each in files.requests:
        assert HIDDEN not in str(each)
        assert "authorization" not in each.headers


def test_headers_follow_a_redirect_within_the_server(shards, nginx, proxy):
    front = proxy(nginx, faults.redirect_relative)
    storage = pf.Storage(headers={"Authorization": HIDDEN})
    assert epoch(pf.WebDataset(front.url(shards), storage=storage)) == expected()
    assert {each.headers.get("authorization") for each in front.requests} == {HIDDEN}


def test_credentials_are_in_nothing_that_we_write(tmp_path, nginx, proxy, secretly, cache, capfd):
    path = write_tar(tmp_path / "a.tar", {"0.jpg": jpeg(0), "1.jpg": b"bad", "2.jpg": jpeg(2)})
    files = proxy(nginx)
    hub = faults.Hub(files.endpoint)
    front, files.fault = proxy(nginx, hub.resolve), hub.serve
    arguments = secretly(front, path)
    source = pf.WebDataset(**arguments)
    written = [source, arguments["storage"]]

    def fails(function):
        with pytest.raises(pf.Error, match=r"[ab]\.tar") as caught:
            function()
        written.extend(traceback.format_exception(caught.value))

    options = {"fields": ["image", "name"], "cache": pf.Cache(disk="8MB"), "on_error": "replace"}
    with warnings.catch_warnings(record=True) as caught, loader(source, **options) as steps:
        warnings.simplefilter("always")
        with steps.trace(cache / "trace.json"):
            written += [names for _, names in steps]
        written += [steps, steps.state_dict(), steps.stats(), steps.report(), steps.errors]
    written += [each.message for each in caught]
    assert "a.tar" in str(steps.errors)
    fails(lambda: epoch(source, fields=["image", "index"]))
    fails(lambda: pf.WebDataset(**secretly(front, tmp_path / "b.tar")))

    def repeat_request(exchange):
        faults.s3_error(403, "AccessDenied", str(exchange.asked))(exchange)

    front.fault = files.fault = repeat_request
    fails(lambda: epoch(source, fields=["image", "index"]))
    fails(lambda: pf.WebDataset(**arguments))

    written += [(each, each.is_file() and each.read_bytes()) for each in cache.rglob("*")]
    assert [str(each)[:500] for each in [*written, capfd.readouterr()] if has_secret(each)] == []


@pytest.mark.parametrize(
    ("variable", "code"),
    [("AWS_ACCESS_KEY_ID", "InvalidAccessKeyId"), ("AWS_SECRET_ACCESS_KEY", "SignatureDoesNot")],
)
def test_a_wrong_key_gets_a_clear_error(shards, bucket, monkeypatch, variable, code):
    folder = bucket.put_folder(shards.parent)
    monkeypatch.setenv(variable, HIDDEN)
    for url in (folder, folder + "0.tar"):
        with pytest.raises(pf.SourceError, match=f"403.*{code}") as caught:
            pf.WebDataset(url)
        assert url.rstrip("/") in str(caught.value)
        assert not has_secret(caught.value)


@pytest.fixture
def uploaded(shards, bucket):
    return bucket.put_folder(shards.parent)


def test_keys_come_from_variables_when_the_source_is_made(uploaded, reader, monkeypatch):
    source = pf.WebDataset(uploaded)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert epoch(source) == expected()


def test_keys_and_the_region_come_from_a_profile(
    tmp_path, uploaded, bucket, proxy, reader, no_keys, monkeypatch
):
    (tmp_path / "credentials").write_text(
        "[default]\naws_access_key_id = wrong\naws_secret_access_key = wrong\n\n"
        f"# a comment\n[work]\naws_access_key_id={KEY}\naws_secret_access_key = {SECRET}\n"
    )
    (tmp_path / "config").write_text("[default]\nregion = a-1\n[profile work]\nregion = b-2\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    front = proxy(bucket)
    assert epoch(pf.WebDataset(uploaded, storage=pf.Storage(front.endpoint))) == expected()
    assert all("/b-2/s3/" in each.headers["authorization"] for each in front.requests)
    monkeypatch.setenv("AWS_PROFILE", "nonesuch")
    with pytest.raises(pf.SourceError, match="nonesuch"):
        pf.WebDataset(uploaded)


def test_without_keys_a_public_bucket_is_read_unsigned(shards, nginx, proxy, reader, no_keys):
    front = proxy(nginx)
    source = pf.WebDataset(as_s3(nginx, shards), storage=pf.Storage(front.endpoint))
    assert epoch(source) == expected()
    assert not any("authorization" in each.headers for each in front.requests)


def test_signatures_with_a_token_are_botocores(shards, nginx, proxy, monkeypatch):
    """SeaweedFS takes no temporary keys, and lets pass a request without its body's digest."""
    require("botocore")
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    monkeypatch.setenv("AWS_SESSION_TOKEN", "a/token+==")
    front = proxy(nginx)
    storage = pf.Storage(front.endpoint, region="eu-west-3")
    assert epoch(pf.WebDataset(as_s3(nginx, shards), storage=storage)) == expected()
    signer = S3SigV4Auth(Credentials(KEY, SECRET), "s3", "eu-west-3")
    for each in front.requests:
        parts = each.headers["authorization"].removeprefix("AWS4-HMAC-SHA256").split(",")
        said = dict(part.strip().split("=") for part in parts)
        signed = {name: each.headers[name] for name in said["SignedHeaders"].split(";")}
        assert signed["x-amz-security-token"] == "a/token+=="
        assert {"host", "x-amz-content-sha256"} <= set(signed)
        request = AWSRequest(each.method, front.endpoint + each.path, signed)
        request.context["timestamp"] = signed["x-amz-date"]
        text = signer.string_to_sign(request, signer.canonical_request(request))
        assert said["Signature"] == signer.signature(text, request)


def test_temporary_keys_are_renewed(tmp_path, shards, nginx, proxy, no_keys, monkeypatch):
    require("botocore")

    def issue(token):
        """From now on the server takes only this token, which has five minutes to live."""
        end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(minutes=5)
        keys = {"AccessKeyId": KEY, "SecretAccessKey": SECRET, "SessionToken": token}
        text = json.dumps({"Version": 1, "Expiration": end.isoformat(), **keys})
        (tmp_path / "keys.json").write_text(text)
        front.fault = faults.when(
            lambda request: request.headers.get("x-amz-security-token") != token,
            faults.s3_error(400, "ExpiredToken"),
        )

    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {tmp_path}/keys.json\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    front = proxy(nginx)
    issue("first")
    source = pf.WebDataset(as_s3(nginx, shards), storage=pf.Storage(front.endpoint))
    assert epoch(source) == expected()
    issue("second")
    assert epoch(source) == expected()
    assert front.requests[-1].headers["x-amz-security-token"] == "second"
