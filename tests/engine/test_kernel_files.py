"""Compiled code on disk that is damaged, or cannot be written."""

import errno
import importlib.util
import random
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = """from clusterdeck.engine.running.compiling import kernel

@kernel()
def double(number):
    return 2 * number
"""


def flip_a_bit(content):
    changed = bytearray(content)
    changed[random.Random(0).randrange(len(content) // 4, len(content) // 2)] ^= 1
    return changed


@pytest.fixture
def is_compiled_anew(tmp_path, monkeypatch):
    """Import the kernel afresh and call it, as a new process would."""
    (path := tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def call():
        spec = importlib.util.spec_from_file_location("doubling", path)
        monkeypatch.setitem(sys.modules, "doubling", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module := sys.modules["doubling"])
        assert module.double(21) == 42
        return not module.double.stats.cache_hits

    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:100], flip_a_bit])
def test_a_damaged_file_is_replaced(is_compiled_anew, tmp_path, suffix, damage):
    assert is_compiled_anew()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert is_compiled_anew()
    assert not is_compiled_anew()


def test_a_kernel_runs_on_a_full_disk(is_compiled_anew, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", refuse)
    assert is_compiled_anew()
    assert is_compiled_anew()
