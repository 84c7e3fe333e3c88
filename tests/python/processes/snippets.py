"""Runs a script that uses a loader in a process of its own."""

import os
import subprocess
import sys
import textwrap

PRELUDE = """
import os, signal, sys, threading, time
import pinfeed as pf

def make(size=32, **options):
    source = pf.ImageFolder(sys.argv[1])
    options = {"batch_size": 4, "device": sys.argv[2], **options}
    return pf.Loader(source, [pf.RandomResizedCrop(size)], **options)

def for_ever(loader):
    while True:
        yield from loader
"""


def run(script, folder, device="cpu", status=0, **environment):
    """Returns the words that the script prints. A hang fails by the timeout."""
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script), folder, device],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result.stdout.split()
