"""Without botocore, AWS's two files read as they do with it, or give an error."""

import sys

import pytest
from served_shards import write_shard

import pinfeed as pf
from optional import require

pytestmark = pytest.mark.usefixtures("cache")
KEYS = "aws_access_key_id = dummyid\naws_secret_access_key = hunter2/+=\n"
OTHER_KEYS = "aws_access_key_id = otherid\naws_secret_access_key = other\n"
PLAIN = "[work]\n" + KEYS


@pytest.fixture
def save(tmp_path, monkeypatch):
    """A function that writes the credentials file and the config file of the profile "work"."""
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))

    def run(credentials, config="", encoding="utf-8"):
        (tmp_path / "credentials").write_bytes(credentials.encode(encoding))
        (tmp_path / "config").write_bytes(config.encode(encoding))

    return run


@pytest.fixture
def first_request(tmp_path, nginx, proxy, monkeypatch):
    """A function that opens a shard without botocore. It gives a request's URL, and the request."""
    front = proxy(nginx)
    url = "s3:/" + nginx.target(write_shard(tmp_path / "a.tar", [0]))

    def run():
        with monkeypatch.context() as patch:
            for name in {"botocore", *sys.modules}:
                if name.split(".")[0] == "botocore":
                    patch.setitem(sys.modules, name, None)
            pf.WebDataset(url, storage=pf.Storage(front.endpoint))
        return front.endpoint + front.requests[-1].path, front.requests[-1]

    return run


def assert_signed_as_by_botocore(url, request):
    require("botocore")
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.session import Session

    session = Session()
    keys, region = session.get_credentials(), session.get_config_variable("region") or "us-east-1"
    parts = request.headers["authorization"].removeprefix("AWS4-HMAC-SHA256").split(",")
    said = dict(part.strip().split("=") for part in parts)
    assert said["Credential"].split("/")[0] == keys.access_key
    assert request.headers.get("x-amz-security-token") == keys.token
    signed = {name: request.headers[name] for name in said["SignedHeaders"].split(";")}
    again = AWSRequest(request.method, url, signed)
    again.context["timestamp"] = signed["x-amz-date"]
    signer = S3SigV4Auth(keys, "s3", region)
    text = signer.string_to_sign(again, signer.canonical_request(again))
    assert said["Signature"] == signer.signature(text, again)


READ = {
    "CRLF": (PLAIN.replace("\n", "\r\n"), "[profile work]\r\nregion = b-2\r\n"),
    "CR": (PLAIN.replace("\n", "\r"),),
    "blanks": (PLAIN.replace(" = ", " \t=   ").replace("\n", " \t\n"),),
    "colons": (PLAIN.replace(" = ", ": "),),
    "capitals": (PLAIN.replace("aws_", "AWS_").rstrip(),),
    "all indented": (PLAIN.replace("aws_", "    aws_"),),
    "comments": (f"; old\n[work] # mine\n{KEYS}  # aws_session_token = x\n#[other]\n",),
    "inherited": ("[DEFAULT]\naws_session_token = shared\n" + PLAIN,),
    "old name of the token": (PLAIN + "aws_security_token = old\n",),
    "keys in both files": (PLAIN, f"[profile work]\n{OTHER_KEYS}aws_session_token = stale\n"),
    "keys in the config file": ("", f'[profile  "work"]\n{KEYS}'),
    "a section of the other file's kind": (f"{PLAIN}[profile work]\n{OTHER_KEYS}",),
    "another service": (PLAIN, "[profile work]\nregion = b-2\nsts =\n  region = c-3\n"),
}


@pytest.mark.parametrize("files", READ.values(), ids=READ)
def test_the_keys_and_the_region_are_those_that_botocore_reads(save, first_request, files):
    save(*files)
    assert_signed_as_by_botocore(*first_request())


def test_a_byte_order_mark_changes_nothing(save, first_request):
    save(PLAIN, encoding="utf-8-sig")
    sent = first_request()
    save(PLAIN)  # botocore refuses the mark
    assert_signed_as_by_botocore(*sent)


def test_a_setting_under_s3_goes_before_the_general_one(save, first_request):
    save(PLAIN, "[profile work]\ns3 =\n  region = c-3\n  addressing_style = path\nregion = b-2\n")
    assert "/c-3/s3/" in first_request()[1].headers["authorization"]


REFUSED = {
    "UTF-16": ((PLAIN, "[profile work]\n", "utf-16"), "save it as UTF-8"),
    "inline comment": ((PLAIN.replace("+=", "+= # new"),), "aws_secret_access_key.*comment"),
    "wrapped": ((PLAIN + "aws_session_token = hunter2\n  more\n",), "aws_session_token.*line"),
    "a profile twice": ((f"{PLAIN}[work]\n{OTHER_KEYS}",), "credentials, line 4.*twice"),
    "a key twice": ((PLAIN + OTHER_KEYS,), "credentials, line 4.*twice"),
    "no section": ((KEYS, "[profile work]\n"), "credentials, line 1"),
    "no equals sign": ((PLAIN + "hunter2\n",), "credentials, line 4"),
    "no secret": (("[work]\naws_access_key_id = a\n", f"[profile work]\n{KEYS}"), "no aws_secret"),
}


@pytest.mark.parametrize(("files", "message"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_would_give_a_wrong_key_is_refused(save, first_request, files, message):
    save(*files)
    with pytest.raises(pf.SourceError, match=message) as caught:
        first_request()
    assert "hunter2" not in str(caught.value)
