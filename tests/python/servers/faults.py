"""Ways for the proxy to answer: `proxy.fault = first(2, status(503))`."""

import itertools
import re
import threading
import time
from collections import Counter
from urllib.parse import parse_qs

from .proxy import Reply, forward


def delay(seconds, then=forward):
    def fault(exchange):
        time.sleep(seconds)
        then(exchange)

    return fault


def status(code, body=b"", **headers):
    """Underscores in the headers' names stand for hyphens, as in `retry_after=1`."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda exchange: exchange.send(Reply(code, headers, body))


def s3_error(code, name, detail="", **headers):
    body = f"<Error><Code>{name}</Code><Message>{detail}</Message></Error>"
    return status(code, body.encode(), **headers)


def reset(exchange):
    exchange.close(reset=True)


def short_body(exchange):
    reply = exchange.ask_upstream()
    exchange.send(reply, only=len(reply.body) // 2)
    exchange.close()


def stall(exchange):
    exchange.wait_for_hang_up()


def stall_in_body(exchange):
    reply = exchange.ask_upstream()
    exchange.send(reply, only=len(reply.body) // 2)
    exchange.wait_for_hang_up()


def ignore(*headers):
    """As a server that does not know these headers, such as "range" or "if-match"."""

    def fault(exchange):
        reply = exchange.ask_upstream(without=headers)
        if "range" in headers:
            reply.headers.pop("accept-ranges", None)
        exchange.send(reply)

    return fault


def redirect(to, code=302):
    """To the same path after `to`, which is another server's endpoint."""
    return lambda exchange: exchange.send(Reply(code, {"location": to + exchange.asked.path}))


def redirect_relative(exchange):
    """Sends /PATH to /moved/PATH, by a Location without a host, and serves the file there."""
    path = exchange.asked.path
    if path.startswith("/moved/"):
        exchange.send(exchange.ask_upstream(path=path.removeprefix("/moved")))
    else:
        exchange.send(Reply(307, {"location": "/moved" + path}))


def region(name, code=301):
    """As S3, when the bucket is in that region: a request signed for another is turned away."""
    error = "PermanentRedirect" if code == 301 else "AuthorizationHeaderMalformed"

    def is_wrong(request):
        return f"/{name}/s3/aws4_request" not in request.headers.get("authorization", "")

    return when(is_wrong, s3_error(code, error, x_amz_bucket_region=name))


class Hub:
    """As the Hugging Face hub, which redirects to a signed link on another server.

    `resolve` is the first server's fault, and `serve` the second's, whose endpoint is `files`.
    """

    SIGNATURE = "link-secret"

    def __init__(self, files):
        self._files, self._generation = files, 0

    def expire_links(self):
        self._generation += 1

    def resolve(self, exchange):
        path = exchange.asked.path.partition("?")[0]
        file = exchange.ask_upstream(without=("range", "if-match"))
        headers = {
            "location": f"{self._files}{path}?Signature={self.SIGNATURE}{self._generation}",
            "x-linked-size": file.headers["content-length"],
            "x-linked-etag": file.headers.get("etag"),
        }
        exchange.send(Reply(302, headers) if file.status == 200 else file)

    def serve(self, exchange):
        path, _, query = exchange.asked.path.partition("?")
        is_valid = parse_qs(query).get("Signature") == [f"{self.SIGNATURE}{self._generation}"]
        exchange.send(exchange.ask_upstream(path=path) if is_valid else Reply(403))


def when(condition, fault, otherwise=forward):
    """`condition` is a function of the request, or a regular expression for its path."""

    def chosen(exchange):
        asked = exchange.asked
        holds = condition(asked) if callable(condition) else re.search(condition, asked.path)
        (fault if holds else otherwise)(exchange)

    return chosen


def first(count, fault, otherwise=forward):
    numbers = itertools.count()
    return when(lambda _: next(numbers) < count, fault, otherwise)


def first_tries(count, fault, otherwise=forward):
    """For the first tries at each distinct request: its method, path and the end of its range."""
    tries, lock = Counter(), threading.Lock()

    def is_early(request):
        # A client that goes on where a short body ended asks for the same end.
        key = request.method, request.path, request.headers.get("range", "").partition("-")[2]
        with lock:
            tries[key] += 1
            return tries[key] <= count

    return when(is_early, fault, otherwise)
