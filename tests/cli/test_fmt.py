import os

from tests.support import invoke, run_purecore, write_files

MESSY = "type  A=Int(min = 0)"
TIDY = "type A = Int(min=0)\n"


def test_a_folder_is_formatted_and_a_tidy_file_is_not_touched(tmp_path):
    write_files(tmp_path, {"a.pcore": MESSY, "deep/b.pct": "\ufeffunit  A\r\n", "c.pcore": TIDY, "notes.txt": MESSY})
    (tmp_path / "a.pcore").chmod(0o640)
    os.utime(tmp_path / "c.pcore", (0, 0))

    result = invoke("fmt", tmp_path)

    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Formatted 2 files; 1 unchanged.\n")
    assert (tmp_path / "a.pcore").read_text() == TIDY
    assert (tmp_path / "a.pcore").stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "deep/b.pct").read_bytes() == "\ufeffunit A\r\n".encode()
    assert (tmp_path / "c.pcore").stat().st_mtime == 0
    assert (tmp_path / "notes.txt").read_text() == MESSY


def test_check_names_the_files_and_writes_nothing(tmp_path):
    write_files(tmp_path, {"a.pcore": MESSY, "b.pcore": TIDY})

    result = invoke("fmt", "--check", tmp_path)

    assert (result.exit_code, result.stdout) == (1, f"{tmp_path / 'a.pcore'}\n")
    assert (tmp_path / "a.pcore").read_text() == MESSY
    assert invoke("fmt", "--check", tmp_path / "b.pcore").exit_code == 0


def test_diff_prints_a_patch_and_writes_nothing(tmp_path):
    path = write_files(tmp_path, {"a.pcore": MESSY}) / "a.pcore"

    result = invoke("fmt", "--diff", path)

    assert result.exit_code == 1
    assert result.stdout == f"--- {path}\n+++ {path}\n@@ -1 +1 @@\n-{MESSY}\n\\ No newline at end of file\n+{TIDY}"
    assert path.read_text() == MESSY


def test_standard_input_goes_to_standard_output_byte_for_byte():
    result = run_purecore("fmt", "-", stdin="unit   Cobrança\r\n", env={"PYTHONIOENCODING": "ascii"})

    assert (result.returncode, result.stdout, result.stderr) == (0, "unit Cobrança\r\n", "")
    assert invoke("fmt", "-", stdin=TIDY).stdout == TIDY


def test_broken_standard_input_gives_no_output():
    result = invoke("fmt", "-", stdin="type A = (")

    assert (result.exit_code, result.stdout) == (1, "")
    assert "E1003" in result.stderr


def test_a_broken_file_is_left_alone_and_does_not_stop_the_others(tmp_path):
    write_files(tmp_path, {"a.pcore": "type  A = (", "b.pcore": b"unit  caf\xe9", "c.pcore": MESSY})

    result = invoke("fmt", tmp_path)

    assert result.exit_code == 1
    assert "E1003" in result.stderr
    assert "E0001" in result.stderr
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [
        b"type  A = (",
        b"unit  caf\xe9",
        TIDY.encode(),
    ]


def test_a_missing_file_is_status_2(tmp_path):
    result = invoke("fmt", tmp_path / "gone.pcore")

    assert result.exit_code == 2
    assert "gone.pcore" in result.stderr
