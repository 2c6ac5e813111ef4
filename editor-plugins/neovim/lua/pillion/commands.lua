-- The subcommands of `:Pillion`, and their completion. Each is a request of the same name.

local desk = require("pillion.desk")
require("pillion.events")

local M = {}

local NAMES =
  vim.split("changes copy evaluation forget interrupt log mode restart setup start status stop undo", " ")

---What each argument of a subcommand can be. A string names a list in the project's status.
---@type table<string, (string|string[])[]>
local ARGUMENTS =
  { evaluation = { { "on", "off" } }, mode = { "modes" }, setup = { "clients", { "global" } } }

---Calls `action`, and shows its failure instead of a stack trace.
---@param action function
function M.report(action, ...)
  local ok, problem = pcall(action, ...)
  if not ok then
    -- Later, since an error message inside an autocommand aborts the command that fired it.
    vim.schedule(function()
      vim.notify(tostring(problem), vim.log.levels.ERROR)
    end)
  end
end

---@param name string
local function run(name, ...)
  if not vim.list_contains(NAMES, name) then
    error(("There is no :Pillion %s. Try %s."):format(name, table.concat(NAMES, ", ")), 0)
  end
  for index, word in ipairs({ ... }) do
    local allowed = (ARGUMENTS[name] or {})[index]
    if not allowed then
      error(("Too many arguments for :Pillion %s."):format(name), 0)
    elseif type(allowed) == "table" and not vim.list_contains(allowed, word) then
      error((":Pillion %s takes %s there."):format(name, table.concat(allowed, " or ")), 0)
    end
  end
  local first, second = ...
  local params = {
    evaluation = { on = first and first == "on" },
    mode = { mode = first },
    setup = { client = first, global = second ~= nil },
  }
  desk.send(name, params[name], desk.folder(0))
end

---@param words string[]
function M.run(words)
  M.report(run, words[1] or "status", unpack(words, 2))
end

---@param lead string The word being completed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:match("P%a*%s+(.*)") or "", "%s+")
  local candidates = #words == 1 and NAMES or (ARGUMENTS[words[1]] or {})[#words - 1] or {}
  local entries = type(candidates) == "string" and ((desk.current() or {})[candidates] or {}) or candidates
  return vim
    .iter(entries)
    :map(function(entry)
      local word = entry.name or entry
      return vim.startswith(word, lead) and word or nil
    end)
    :totable()
end

return M
