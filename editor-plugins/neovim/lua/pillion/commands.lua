-- The subcommands of `:Pillion`, and their completion.

local config = require("pillion.config")
local log = require("pillion.log")
local memory = require("pillion.memory")
local project = require("pillion.project")
local server = require("pillion.server")

local STOP_PATIENCE_MS = 10000

local M = {}

---@return pillion.Server
local function running()
  local found = server.current()
  if not found then
    error("Pillion is not running in this project. Run :Pillion start.", 0)
  elseif not found.status then
    error("Pillion is still starting.", 0)
  end
  return found
end

---@param result { message: string }
local function say(result)
  vim.notify(result.message)
end

---@param entries { name: string }[]
---@return string[]
local function names(entries)
  return vim.tbl_map(function(entry)
    return entry.name
  end, entries)
end

---Calls `use` with `given`, or else with the name of the entry that the person picks.
---@param given string?
---@param prompt string
---@param entries table[]
---@param note string The field to show beside each name.
---@param use fun(name: string)
local function pick(given, prompt, entries, note, use)
  if given then
    return use(given)
  end
  vim.ui.select(entries, {
    prompt = prompt,
    format_item = function(entry)
      return ("%s: %s"):format(entry.name, entry[note])
    end,
  }, function(entry)
    if entry then
      use(entry.name)
    end
  end)
end

---@class pillion.Subcommand
---@field run fun(first?: string, second?: string)
---@field arguments? (fun(running?: pillion.Server): string[])[] What each argument can be.

---@type table<string, pillion.Subcommand>
local subcommands = {}

subcommands.start = {
  run = function()
    server.start(project.root())
  end,
}

subcommands.stop = {
  run = function()
    local connection = (server.current() or running()).connection
    connection:request("stop")
    vim.defer_fn(function()
      connection:close("stopped", "Neovim has left Pillion, which did not answer.")
    end, STOP_PATIENCE_MS)
  end,
}

subcommands.status = {
  run = function()
    local found = server.current()
    vim.notify(found and ("Pillion in %s: %s"):format(found.root, found:summary()) or "Pillion: stopped")
  end,
}

subcommands.evaluation = {
  arguments = {
    function()
      return { "on", "off" }
    end,
  },
  run = function(word)
    local on = ({ on = true, off = false })[word]
    if word and on == nil then
      error(":Pillion evaluation takes on or off; with neither, it toggles.", 0)
    end
    local found = server.current()
    if found then
      return found:steer("evaluation", word and { on = on })
    end
    local root = project.root()
    memory.follow(root, config.of(root).allow_evaluation)
    if not word then
      on = not memory.choices(root).evaluation
    end
    memory.remember(root, { evaluation = on })
    vim.notify(("Evaluation will be %s when Pillion starts in %s."):format(on and "on" or "off", root))
  end,
}

subcommands.mode = {
  arguments = {
    function(found)
      return names(found and found.modes or {})
    end,
  },
  run = function(given)
    local found = running()
    if found.status.fixed then
      error("The mode is fixed until Pillion starts without a policy file.", 0)
    end
    pick(given, "What may agents do?", found.modes, "description", function(mode)
      found:steer("mode", { mode = mode })
    end)
  end,
}

subcommands.copy = {
  run = function()
    local text = running().status.relay.text
    vim.fn.setreg('"', text)
    if vim.fn.has("clipboard") == 1 then
      vim.fn.setreg("+", text)
    end
    vim.notify("Copied: " .. text)
  end,
}

subcommands.setup = {
  arguments = {
    function(found)
      return names(found and found.clients or {})
    end,
    function()
      return { "global" }
    end,
  },
  run = function(given, scope)
    if scope and scope ~= "global" then
      error("After the client, :Pillion setup takes only the word global.", 0)
    end
    local found = running()
    pick(given, "Which MCP client?", found.clients, "title", function(client)
      found.connection:request("setup", { client = client, global = scope ~= nil }, say)
    end)
  end,
}

subcommands.log = {
  run = function()
    local found = server.current()
    log.show(found and found.root or project.root())
  end,
}

subcommands.interrupt = {
  run = function()
    running().connection:request("interrupt", nil, say)
  end,
}

subcommands.forget = {
  run = function()
    local root = project.root()
    memory.forget(root)
    vim.notify(("Pillion will start afresh in %s."):format(root))
  end,
}

---@return string[]
local function subcommand_names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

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

---@param words string[]
function M.run(words)
  M.report(function()
    local name = words[1] or "status"
    local subcommand = subcommands[name]
    if not subcommand then
      error(("There is no :Pillion %s. Try %s."):format(name, table.concat(subcommand_names(), ", ")), 0)
    elseif #words - 1 > #(subcommand.arguments or {}) then
      error(("Too many arguments for :Pillion %s."):format(name), 0)
    end
    subcommand.run(words[2], words[3])
  end)
end

---@param lead string The word being completed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:match("P%a*%s+(.*)") or "", "%s+")
  local arguments = subcommands[words[1]] and subcommands[words[1]].arguments or {}
  local candidates = #words == 1 and subcommand_names or arguments[#words - 1]
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates and candidates(server.current()) or {})
end

return M
