-- Each project's server: starting it, following its events, telling it of unsaved files.

local Connection = require("pillion.connection")
local buffers = require("pillion.buffers")
local config = require("pillion.config")
local log = require("pillion.log")
local memory = require("pillion.memory")
local project = require("pillion.project")
local reload = require("pillion.reload")

local PROTOCOL = 1

---@class pillion.Status
---@field text string
---@field mode string
---@field base_mode string
---@field evaluation boolean
---@field fixed boolean
---@field repls { name: string, address: string }[]
---@field agents string[]
---@field relay { command: string, args: string[], text: string }

---@class pillion.Server
---@field root string
---@field connection pillion.Connection
---@field status? pillion.Status Nil until the server has answered.
---@field modes { name: string, description: string }[]
---@field clients { name: string, title: string, project: boolean, global: boolean }[]
---@field unsaved string[]
local Server = {}
Server.__index = Server

local M = {}

---The servers that are starting or running, by project.
---@type table<string, pillion.Server>
M.all = {}

---@type table<string, true>
local started = {}

local function changed()
  vim.cmd("redrawstatus!")
  vim.api.nvim_exec_autocmds("User", { pattern = "PillionStatus", modeline = false })
end

---@return string
function Server:summary()
  return self.status and self.status.text or "starting"
end

---Changes the mode, and remembers it.
---@param method "mode"|"evaluation"
---@param params? table
function Server:steer(method, params)
  self.connection:request(method, params, function(result)
    self:remember(result.status)
    vim.notify(result.message)
  end)
end

function Server:follow_option()
  local on = config.of(self.root).allow_evaluation == true
  if memory.follow(self.root, on) then
    self:steer("evaluation", { on = on })
  end
end

---@param status pillion.Status
function Server:remember(status)
  if not status.fixed then
    memory.remember(self.root, { mode = status.base_mode, evaluation = status.evaluation })
  end
end

---@param event table
function Server:on_hello(event)
  if event.protocol ~= PROTOCOL then
    local problem = "This plugin does not fit Pillion %s. Update both."
    return self.connection:close("failed", problem:format(event.version))
  end
  self.status, self.modes, self.clients = event.status, event.modes, event.clients
  log.append(self.root, event.message)
  -- Short, since a message wider than the screen waits for a key. The log has the full one.
  local verb = event.joined and "joined" or "started"
  vim.notify(("Pillion %s (%s). :Pillion copy copies the relay command."):format(verb, event.status.mode))
  changed()
end

---Only a change is remembered: the mode that a joined server was in is nobody's choice here.
---@param event { status: pillion.Status }
function Server:on_status(event)
  local before, now = self.status, event.status
  self.status = now
  changed()
  if before and (before.mode ~= now.mode or before.base_mode ~= now.base_mode) then
    self:remember(now)
  end
end

---@param event { text: string }
function Server:on_log(event)
  log.append(self.root, event.text)
end

---@param event { reason: string, message: string }
function Server:on_stopped(event)
  M.all[self.root] = nil
  if vim.v.exiting ~= vim.NIL then
    return
  end
  reload.follow(vim.tbl_keys(M.all))
  log.append(self.root, event.message)
  changed()
  vim.notify(event.message, event.reason == "stopped" and vim.log.levels.INFO or vim.log.levels.ERROR)
end

local function report_unsaved()
  local paths = buffers.unsaved()
  for _, server in pairs(M.all) do
    if not vim.deep_equal(paths, server.unsaved) then
      server.unsaved = paths
      server.connection:request("unsaved", { paths = paths })
    end
  end
end

---@param root string
---@return string[]
local function command(root)
  local options = config.of(root)
  local program, problem = config.program()
  if not program then
    error(problem, 0)
  end
  memory.follow(root, options.allow_evaluation)
  local choices = memory.choices(root)
  local policy = options.policy_file ~= "" and options.policy_file or nil
  local words = { program, "editor" }
  for flag, value in
    vim.spairs({
      cwd = root,
      mode = policy and "restricted" or choices.mode,
      config = policy and vim.fs.normalize(policy),
      toolsets = table.concat(options.toolsets or {}, ","),
      launch = options.launch,
      ["port-file"] = options.port_file and vim.fs.normalize(options.port_file),
    })
  do
    if value ~= "" then
      table.insert(words, ("--%s=%s"):format(flag, value))
    end
  end
  if choices.evaluation == true and not policy then
    table.insert(words, "--evaluation")
  end
  return words
end

---Starts the server of `root`, or joins the one that runs there.
---@param root string
function M.start(root)
  started[root] = true
  if M.all[root] then
    return vim.notify("Pillion is already running in " .. root)
  end
  local server = setmetatable({ root = root, modes = {}, clients = {}, unsaved = {} }, Server)
  server.connection = Connection.open(command(root), root, function(event)
    local handler = Server["on_" .. event.event]
    if handler then
      handler(server, event)
    end
  end)
  M.all[root] = server
  reload.follow(vim.tbl_keys(M.all))
  buffers.watch(report_unsaved)
  report_unsaved()
  changed()
end

---Whether this Neovim has started Pillion in `root` before, so that a stop is not undone unasked.
---@param root string
---@return boolean
function M.was_started(root)
  return started[root] == true
end

---The server of the innermost project that holds the current buffer.
---@return pillion.Server?
function M.current()
  if not next(M.all) then
    return nil
  end
  local folder, found = project.folder(0), nil
  for root, server in pairs(M.all) do
    if project.holds(root, folder) and (not found or #root > #found.root) then
      found = server
    end
  end
  return found
end

return M
