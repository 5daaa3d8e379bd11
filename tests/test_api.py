import pytest

import purecore
from tests.support import EXAMPLES, HEADER, invoke, write_files


def test_every_exported_name_is_there():
    assert all(getattr(purecore, name) for name in purecore.__all__)
    assert not hasattr(purecore, "Workspace")


def test_a_path_a_string_and_the_command_give_the_same_bytes():
    suite, config = EXAMPLES / "orders.pcore", EXAMPLES / "orders.yaml"

    bundle = invoke("compile", suite).stdout_bytes

    assert purecore.compile_file(str(suite)).bundle == bundle
    assert purecore.compile_source(suite.read_text(), path=suite).bundle == bundle
    assert purecore.compile_source(suite.read_text(), config_text=config.read_text()).bundle == bundle
    assert purecore.compile_source(suite.read_text()).bundle != bundle


def test_a_diagnostic_is_plain_data():
    result = purecore.compile_source(HEADER + "unit 😀 subjct=a\n", path="shop.pcore")

    (found,) = result.diagnostics
    assert (result.ok, result.bundle) == (False, None)
    assert (found.line, found.column, found.end_line, found.end_column) == (5, 8, 5, 14)
    assert str(found).startswith("shop.pcore:5:8: error[E2006]: A `unit` test has no attribute `subjct`.")


def test_a_callers_mistake_raises(tmp_path):
    write_files(tmp_path, {"shop.pcore": HEADER + "unit A\n"})

    with pytest.raises(FileNotFoundError):
        purecore.compile_file(tmp_path / "absent.pcore")
    with pytest.raises(FileNotFoundError):
        purecore.compile_file(tmp_path / "shop.pcore", config=tmp_path / "absent.yaml")
    with pytest.raises(ValueError, match="seed"):
        purecore.compile_file(tmp_path / "shop.pcore", seed=-1)
