"""Packages that only some tests need."""

import importlib
import importlib.util
import os

from conftest import missing

# JAX would otherwise take three quarters of the GPU from the other tests.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def require(package):
    """Imports it. If it is not installed the test is skipped, or fails in CI."""
    if importlib.util.find_spec(package) is None:
        missing(f"the package {package}")
    return importlib.import_module(package)
