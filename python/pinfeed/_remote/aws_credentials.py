"""S3 credentials from botocore, which knows roles and single sign-on, and renews them."""

import importlib.util
from collections.abc import Callable


def provider() -> Callable[[], tuple[str, str, str]] | None:
    """A function for the key id, the secret and the token of the moment. None without botocore."""
    if importlib.util.find_spec("botocore") is None:
        return None
    import botocore.session

    found = botocore.session.Session().get_credentials()

    def current() -> tuple[str, str, str]:
        if found is None:
            return "", "", ""
        frozen = found.get_frozen_credentials()
        return frozen.access_key, frozen.secret_key, frozen.token or ""

    return current
