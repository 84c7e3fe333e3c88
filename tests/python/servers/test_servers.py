"""The faults are real, as a client that shares no code with pinfeed sees them."""

import http.client

import pytest

from servers import faults


def get(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=10)
    try:
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def test_the_proxy_forwards_records_and_fails(nginx, proxy, tmp_path):
    (tmp_path / "ten").write_bytes(b"0123456789")
    front, path = proxy(nginx), nginx.target(tmp_path / "ten")
    assert get(front, path, range="bytes=2-5") == (206, b"2345")
    assert [(each.path, each.status, each.sent) for each in front.requests] == [(path, 206, 4)]
    front.fault = faults.ignore("range")
    assert get(front, path, range="bytes=2-5") == (200, b"0123456789")
    front.fault = faults.first_tries(1, faults.status(503))
    assert [get(front, path)[0] for _ in range(2)] == [503, 200]
    front.fault = faults.short_body
    with pytest.raises(http.client.IncompleteRead):
        get(front, path)
    front.fault = faults.reset
    with pytest.raises(ConnectionResetError, match="reset by peer"):
        get(front, path)


def test_the_s3_server_wants_a_signature(bucket):
    bucket.put("ten", b"0123456789")
    key = bucket.prefix + "ten"
    assert get(bucket, f"/{bucket.name}/{key}")[0] == 403
    assert bucket.client.get_object(Bucket=bucket.name, Key=key)["Body"].read() == b"0123456789"
