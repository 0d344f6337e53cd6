import sys

import numba
import pytest

from clusterdeck.engine.running import compile_notice


def compile_one(module):
    def doubled(number):
        return 2 * number

    doubled.__module__ = module
    assert numba.njit(doubled)(2) == 4


@pytest.mark.parametrize("is_terminal", [True, False])
def test_compiling_is_told_once_and_only_to_a_terminal(is_terminal, monkeypatch, capsys):
    watch = compile_notice.watch()
    monkeypatch.setattr(watch, "has_told", False)
    monkeypatch.setattr(watch, "ended", -float("inf"))
    monkeypatch.setattr(compile_notice, "_GAP_SECONDS", 3600)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    compile_one(__name__)
    assert not watch.is_compiling()
    assert not capsys.readouterr().err
    for _ in range(2):
        compile_one(compile_notice.__name__)
    assert watch.is_compiling()
    assert capsys.readouterr().err == f"{compile_notice.NOTICE}\n" * is_terminal
