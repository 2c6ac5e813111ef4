-- One `pillion editor` process: JSON lines in and out, as docs/control-protocol.md gives them.

---@class pillion.Connection
---@field package job integer
---@field package on_event fun(event: table)
---@field package callbacks table<integer, fun(result: table)>
---@field package last_id integer
---@field package partial_line string
---@field package stderr string
---@field package ended boolean
local Connection = {}
Connection.__index = Connection

local KEPT_STDERR = 2000

---`on_event` hears `stopped` exactly once, and last, however the process ends.
---@param command string[]
---@param cwd string
---@param on_event fun(event: table)
---@return pillion.Connection
function Connection.open(command, cwd, on_event)
  local self = setmetatable(
    { on_event = on_event, callbacks = {}, last_id = 0, partial_line = "", stderr = "", ended = false },
    Connection
  )
  self.job = vim.fn.jobstart(command, {
    cwd = cwd,
    -- On exit Neovim signals a job's children too. Detached, this one ends when its stdin closes.
    detach = true,
    on_stdout = function(_, lines)
      lines[1] = self.partial_line .. lines[1]
      self.partial_line = table.remove(lines)
      for _, line in ipairs(lines) do
        self:receive(line)
      end
    end,
    on_stderr = function(_, lines)
      self.stderr = (self.stderr .. table.concat(lines, "\n")):sub(-KEPT_STDERR)
    end,
    on_exit = function(_, code)
      local cause = vim.trim(self.stderr) ~= "" and vim.trim(self.stderr) or ("exit code " .. code)
      self:close(
        "crashed",
        "Pillion ended unexpectedly. Check its options and run :Pillion start again. Cause: " .. cause
      )
    end,
  })
  if self.job <= 0 then
    error(("Cannot run %s. Check `program` in setup()."):format(command[1]), 0)
  end
  return self
end

---Calls `callback` with the result. A refusal is shown to the person.
---@param method string
---@param params? table
---@param callback? fun(result: table)
function Connection:request(method, params, callback)
  self.last_id = self.last_id + 1
  self.callbacks[self.last_id] = callback
  local line = vim.json.encode({ id = self.last_id, method = method, params = params })
  -- Sending fails only when the process is gone, which `on_exit` reports.
  pcall(vim.fn.chansend, self.job, line .. "\n")
end

---@param reason "stopped"|"crashed"|"failed"
---@param message string
function Connection:close(reason, message)
  if not self.ended then
    self.ended = true
    -- Not `jobstop`, which also ends the process's children: the server may have other editors.
    pcall(vim.fn.chanclose, self.job, "stdin")
    self.on_event({ event = "stopped", reason = reason, message = message })
  end
end

---@package
---@param line string
function Connection:receive(line)
  if self.ended then
    return
  end
  local ok, object = pcall(vim.json.decode, line, { luanil = { object = true } })
  if not ok or type(object) ~= "table" then
    local problem = "Check `program` in setup(): it printed %q, which Pillion would not."
    self:close("failed", problem:format(line:sub(1, 200)))
  elseif object.event == "stopped" then
    self:close(object.reason, object.message)
  elseif object.event then
    self.on_event(object)
  else
    local callback = self.callbacks[object.id]
    self.callbacks[object.id or 0] = nil
    if object.error then
      vim.notify("Pillion: " .. object.error, vim.log.levels.ERROR)
    elseif callback then
      callback(object.result)
    end
  end
end

return Connection
