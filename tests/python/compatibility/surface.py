"""The public Python names, their signatures and the command's flags, as plain data."""

import argparse
import contextlib
import inspect
from unittest import mock

import pinfeed as pf
from pinfeed import _cli


def parameters_of(function):
    """Name, kind and default of each. None for what is compiled, and so states no signature."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in parameters
    ]


def python_names():
    found = {name: getattr(pf, name) for name in pf.__all__}
    found |= {f"torch.{name}": getattr(pf.torch, name) for name in pf.torch.__all__}
    for name, value in list(found.items()):
        if inspect.isclass(value) and not issubclass(value, BaseException | tuple):
            members = [member for member in dir(value) if not member.startswith("_")]
            found |= {f"{name}.{member}": getattr(value, member) for member in members}
    return {name: parameters_of(value) for name, value in found.items()}


def options_of(command):
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
        parse.side_effect = SystemExit
        with contextlib.suppress(SystemExit):
            _cli.main([command])
    parser = parse.call_args.args[0]
    [commands] = [action.choices for action in parser._actions if action.dest == "command"]
    return commands[command]._actions


def command_flags():
    """The default of each flag, by command and flag."""
    return {
        # The default number of threads is the machine's.
        f"{command} {flag}": "any" if flag == "--threads" else repr(action.default)
        for command in _cli._COMMANDS
        for action in options_of(command)
        for flag in action.option_strings or [action.dest]
    }
