-- Pillion for Neovim: the public functions. See `:help pillion`.

local commands = require("pillion.commands")
local config = require("pillion.config")
local project = require("pillion.project")
local server = require("pillion.server")

local M = {}

---@param buffer integer
local function start_automatically(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  if not project.is_clojure(name) or project.is_library(name) then
    return
  end
  local root = project.find_root(buffer)
  if root and not server.was_started(root) and config.of(root).auto_start then
    commands.report(server.start, root)
  end
end

---Sets the options. A second call replaces them, and a changed `allow_evaluation` takes effect at once.
---@param options? pillion.Options
function M.setup(options)
  config.set(options or {})
  -- A package manager may have added this folder to 'runtimepath' after plugins were loaded.
  if vim.fn.exists(":Pillion") ~= 2 then
    vim.cmd.runtime("plugin/pillion.lua")
  end
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
    group = vim.api.nvim_create_augroup("pillion.auto_start", {}),
    callback = function(event)
      start_automatically(event.buf)
    end,
  })
  for _, running in pairs(server.all) do
    commands.report(running.follow_option, running)
  end
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      start_automatically(buffer)
    end
  end
end

---The status of the current buffer's server, or nil if none runs.
---@return pillion.Status?
function M.status()
  local running = server.current()
  return running and vim.deepcopy(running.status)
end

---Text for a status line. Empty in a buffer that has nothing to do with Pillion.
---@return string
function M.statusline()
  local running = server.current()
  if running then
    return "Pillion: " .. running:summary()
  end
  return project.is_clojure(vim.api.nvim_buf_get_name(0)) and "Pillion: stopped" or ""
end

return M
