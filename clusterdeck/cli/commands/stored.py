"""`clusterdeck stored`: the room that each visitor takes, and removing their data."""

from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.store import folders, holdings
from clusterdeck.engine.store.room import size_text

NO_SUCH_VISITOR = Problem("No visitor {name!r} has data here. `clusterdeck stored` lists them.")
NOT_CONFIRMED = Problem("Nothing was removed. Add --yes to remove {what} for good.")


def declare(command: ArgumentParser, words: list[str]) -> None:
    whose = command.add_mutually_exclusive_group()
    whose.add_argument("--remove", nargs="+", metavar="VISITOR", help="these visitors' data")
    whose.add_argument("--remove-visitors", action="store_true", help="all visitors'; yours stays")
    command.add_argument("--yes", action="store_true", help="confirm the removal")


def execute(arguments: Namespace) -> None:
    visitors = {folder.name: folder for folder in folders.visitor_folders(home())}
    if arguments.remove or arguments.remove_visitors:
        _remove(visitors, arguments.remove or list(visitors), arguments.yes)
    else:
        _show({"you": home()} | visitors)


def _remove(visitors: dict[str, Path], names: list[str], is_confirmed: bool) -> None:
    for name in names:
        if name not in visitors:
            raise NO_SUCH_VISITOR.error(name=name)
    chosen = [visitors[name] for name in dict.fromkeys(names)]
    size = sum(folders.stored(folder).size for folder in chosen)
    what = f"the data of {counted(len(chosen), 'visitor')} ({size_text(size)})"
    if not is_confirmed:
        raise NOT_CONFIRMED.error(what=what)
    for folder in chosen:
        holdings.remove_tree(folder)
    print(f"Removed {what}.")


def _show(owners: dict[str, Path]) -> None:
    print(f"In {home()}\n{'visitor':12}  {'room':>10}  {'items':>7}  last stored")
    uses = {name: holdings.use_of(folder) for name, folder in owners.items()}
    for name, (use, last) in sorted(uses.items(), key=lambda pair: -pair[1][0].size):
        when = f"{datetime.fromtimestamp(last):%Y-%m-%d %H:%M}" if last else "never"
        print(f"{name:12}  {size_text(use.size):>10}  {use.count:>7,}  {when}")
