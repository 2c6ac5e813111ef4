-- Pillion for Neovim: the public functions. See `:help pillion`.

local commands = require("pillion.commands")
local config = require("pillion.config")
local desk = require("pillion.desk")

local M = {}

local CLOJURE = { clj = true, cljs = true, cljc = true, cljd = true, edn = true, bb = true, lpy = true }

---@param buffer integer
---@return boolean
local function is_clojure(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  return CLOJURE[name:match("%.(%w+)$")] == true and not name:find("://", 1, true)
end

---Has Pillion look at the project of a Clojure file, to join its server or start one.
---@param buffer integer
local function open(buffer)
  local is_wanted = config.options.auto_start or pcall(config.program)
  if vim.api.nvim_buf_is_loaded(buffer) and is_clojure(buffer) and is_wanted then
    commands.report(desk.send, "open", nil, desk.folder(buffer))
  end
end

---Sets the options. A second call replaces them, and `allow_evaluation` takes effect at once.
---@param options? pillion.Options
function M.setup(options)
  local was_off = not config.options.allow_evaluation
  config.set(options or {})
  -- A package manager may have added this folder to 'runtimepath' after plugins were loaded.
  if vim.fn.exists(":Pillion") ~= 2 then
    vim.cmd.runtime("plugin/pillion.lua")
  end
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
    group = vim.api.nvim_create_augroup("pillion.open", {}),
    callback = function(event)
      open(event.buf)
    end,
  })
  for root, project in pairs(desk.projects) do
    desk.on.settings({ project = root })
    local own = vim.tbl_extend("force", config.options, config.options.projects[root] or {})
    if was_off and own.allow_evaluation == false and project.evaluation then
      desk.send("evaluation", { on = false }, root)
    end
  end
  vim.iter(vim.api.nvim_list_bufs()):each(open)
end

---The status of the current buffer's server, or nil if none runs.
---@return table?
function M.status()
  return vim.deepcopy((desk.current() or {}).server)
end

---Text for a status line. Empty in a buffer that has nothing to do with Pillion.
---@return string
function M.statusline()
  local project = desk.current() or { text = "stopped" }
  local hint = project.server and next(project.server.running or {}) and " (:Pillion interrupt)" or ""
  return (project.server or is_clojure(0)) and ("Pillion: " .. project.text .. hint) or ""
end

return M
