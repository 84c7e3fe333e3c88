"""The `pinfeed` command."""

import argparse
import sys
import warnings
from collections.abc import Sequence

from pinfeed import Error, __version__
from pinfeed._commands import bench, cache, check, doctor, index, preview, run
from pinfeed._errors import printable

_COMMANDS = {
    "bench": bench,
    "cache": cache,
    "check": check,
    "doctor": doctor,
    "index": index,
    "preview": preview,
    "run": run,
}

_FAILED = 1
_WRONG_ARGUMENT = 2
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    # An abbreviation would stop working as soon as a new flag shared its letters.
    parser = argparse.ArgumentParser(
        prog="pinfeed", description="An image loader for training.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"pinfeed {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    words = list(sys.argv[1:] if argv is None else argv)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False
        )
        if words[:1] == [name]:  # so that a command loads nothing that only another needs
            module.add_arguments(command)
    arguments = parser.parse_args(words)
    # Python's own form of a warning would show a line of pinfeed's source.
    usual_form = warnings.formatwarning
    warnings.formatwarning = lambda message, *_, **__: f"pinfeed: warning: {message}\n"
    try:
        status: int = _COMMANDS[arguments.command].run(arguments)
    except (Error, OSError, ValueError) as error:
        print(f"pinfeed {arguments.command}: {printable(str(error))}", file=sys.stderr)
        return _WRONG_ARGUMENT if isinstance(error, ValueError) else _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        warnings.formatwarning = usual_form
    return status
