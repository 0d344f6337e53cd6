"""The command line. Its flags derive from the recipe's and the methods' declarations."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from clusterdeck.cli.commands import COMMANDS
from clusterdeck.engine.problems import InputError


def main(argv: Sequence[str] | None = None) -> int:
    # Or Python would spend a tenth of a short run on its last collections.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parse(list(sys.argv[1:] if argv is None else argv))
        # Deferred: it loads numba.
        import_module("clusterdeck.engine.running.compile_notice").watch()
        status: int | None = arguments.execute(arguments)
        sys.stdout.flush()
        return status or 0
    except InputError as error:
        from clusterdeck.cli.description import printable

        print(f"clusterdeck: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _parse(words: list[str]) -> argparse.Namespace:
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words = ["serve", *words]
    parser = argparse.ArgumentParser(
        prog="clusterdeck",
        description="Exploratory clustering and pattern mining.",
        epilog="`clusterdeck run METHOD --help` lists a method's parameters.",
    )
    parser.add_argument("--version", action="version", version=version("clusterdeck"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        if name == words[0]:
            module = import_module(f"{__name__}.commands.{name}")
            module.declare(command, words[1:])
            command.set_defaults(execute=module.execute)
    return parser.parse_args(words)
