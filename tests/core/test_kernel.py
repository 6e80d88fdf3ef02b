import importlib.util
import sys

import pytest

from tdsim.core import kernel


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Compile a kernel that adds a number kept in another file."""
    monkeypatch.setattr(kernel, "user_cache_path", lambda name: tmp_path / "cache")
    head = "from tdsim.core.kernel import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import amount\n@kernel\ndef add(x): return x + amount()"
    )

    def compile_with(amount):
        (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef amount(): return {amount}")
        for name in ("inner", "outer"):
            spec = importlib.util.spec_from_file_location(name, tmp_path / f"{name}.py")
            monkeypatch.setitem(sys.modules, name, importlib.util.module_from_spec(spec))
            spec.loader.exec_module(sys.modules[name])
        add, signature = sys.modules["outer"].add, kernel.types_of(1)
        return kernel.is_cached(add, signature), kernel.compiled(add, signature)(1)

    return compile_with


def test_the_cache_is_used_and_notices_an_edit_to_a_kernel_in_another_file(build):
    assert [build(1), build(1), build(100)] == [(False, 2), (True, 2), (False, 101)]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(build, tmp_path, pattern):
    build(1)
    (stored,) = (tmp_path / "cache").rglob(pattern)
    stored.write_bytes(stored.read_bytes()[:40])
    assert build(1)[1] == 2


def test_garbled_machine_code_is_never_run(build, tmp_path):
    build(0x12345678)
    (stored,) = (tmp_path / "cache").rglob("*.nbc")
    stored.write_bytes(stored.read_bytes().replace(b"\x78\x56", b"\x79\x56") + b".")
    assert [build(0x12345678), build(0x12345678)] == [(False, 0x12345679), (True, 0x12345679)]


def test_a_cache_that_cannot_be_made_is_done_without(build, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    assert build(1) == (False, 2)
