"""Neovim and Helix themselves, with the set-ups that the docs give."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support import COMMAND, HEADER, ROOT, skip_unless, write_files

NEOVIM_SCRIPT = """
local function marked(file)
  vim.cmd.edit(file)
  assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), "no server for " .. file)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostic in " .. file)
  local found = vim.diagnostic.get(0)[1]
  return { found.code, vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1] }
end

local seen = { config = marked("a.yaml"), suite = marked("a.pcore") }
seen.encoding = vim.lsp.get_clients()[1].offset_encoding
vim.diagnostic.jump({ count = 1 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end), "the fix did not mend it")
vim.lsp.buf.format({ timeout_ms = 60000 })
vim.cmd.write()
io.stdout:write(vim.json.encode(seen))
"""
SUITE = HEADER + "action   Pay(`😀`: Strng)\nunit Pay\n"


@pytest.fixture
def environment(tmp_path):
    """A user with no settings, who has `purecore` on their PATH."""
    write_files(tmp_path, {"bin/purecore": f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n'})
    (tmp_path / "bin" / "purecore").chmod(0o755)
    homes = {f"XDG_{name}_HOME": str(tmp_path / name.lower()) for name in ("CONFIG", "DATA", "STATE", "CACHE")}
    return os.environ | homes | {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}", "TERM": "xterm"}


def test_neovim_shows_diagnostics_and_mends_and_formats(tmp_path, environment):
    skip_unless(shutil.which("nvim"), "Neovim is not installed")
    files = {
        "config/nvim/plugin/purecore.lua": (ROOT / "editors/neovim/purecore.lua").read_bytes(),
        "a.pcore": SUITE,
        "a.yaml": "suite: Shop\nagent: Clerk\nintent: Sell\nstress_workers: 0\n",
        "script.lua": NEOVIM_SCRIPT,
    }
    command = ["nvim", "--headless", "-c", "luafile script.lua", "-c", "qall!"]

    finished = subprocess.run(
        command, cwd=write_files(tmp_path, files), env=environment, capture_output=True, text=True, timeout=300
    )

    assert finished.stdout, finished.stderr
    seen = json.loads(finished.stdout)
    assert (seen["suite"], seen["config"][1], seen["encoding"]) == (["E3002", "Strng"], "0", "utf-8")
    assert (tmp_path / "a.pcore").read_text(encoding="utf-8") == HEADER + "action Pay(`😀`: String)\nunit Pay\n"


def test_helix_takes_its_set_up_and_finds_the_server(tmp_path, environment):
    skip_unless(shutil.which("hx"), "Helix is not installed")
    write_files(tmp_path, {"config/helix/languages.toml": (ROOT / "editors/helix/languages.toml").read_bytes()})

    for language in ("pcore", "yaml"):
        health = subprocess.check_output(["hx", "--health", language], env=environment, text=True, timeout=60)

        assert re.search(rf"✓.*{re.escape(str(tmp_path / 'bin' / 'purecore'))}", health), health
