"""`pinfeed bench`. The benchmark is a module of its own, which no other command loads."""

import argparse

SUMMARY = "Measure how fast pinfeed turns a dataset into training batches."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from pinfeed._bench import command

    command.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from pinfeed._bench import command

    return command.run(arguments)
