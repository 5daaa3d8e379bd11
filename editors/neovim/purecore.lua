-- For Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { pcore = "pcore", pct = "pcore" } })
vim.api.nvim_create_autocmd("FileType", {
  pattern = "pcore",
  command = [[setlocal commentstring=#\ %s expandtab shiftwidth=2]],
})

vim.lsp.config("purecore", {
  cmd = { "purecore", "lsp" },
  filetypes = { "pcore", "yaml" },
  root_dir = function(buffer, attach)
    -- A YAML file is of interest only beside a suite of the same stem.
    local stem = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":r")
    if vim.bo[buffer].filetype == "pcore" or vim.uv.fs_stat(stem .. ".pcore") or vim.uv.fs_stat(stem .. ".pct") then
      attach(vim.fs.root(buffer, ".git") or vim.fn.getcwd())
    end
  end,
})
vim.lsp.enable("purecore")
