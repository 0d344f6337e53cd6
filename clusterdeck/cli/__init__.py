"""The command line. Its flags derive from the recipe's and the methods' declarations."""

import io
import os
import sys
from collections.abc import Sequence

from clusterdeck.cli.arguments import parse
from clusterdeck.engine.problems import InputError


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parse(list(sys.argv[1:] if argv is None else argv))
        # Deferred, so that `--help` does not wait for pandas.
        from clusterdeck.cli import commands

        status: int | None = getattr(commands, arguments.command)(arguments)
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
