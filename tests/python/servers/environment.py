"""Keeps every test away from the user's AWS account, and from any address but this machine's."""

import os

from .programs import closed_port

KEY, SECRET = "dummykey", "dummysecret"
NOWHERE = closed_port()


def isolate():
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID=KEY,
        AWS_SECRET_ACCESS_KEY=SECRET,
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{NOWHERE.getsockname()[1]}",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        BOTO_CONFIG=os.devnull,
    )
    # The package managers that some tests run may need a proxy, but the tests' servers must not.
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1,localhost"]))
