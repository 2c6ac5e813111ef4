-- The one `pillion editor --plugin` of this Neovim: JSON lines in and out, as docs/control-protocol.md gives them.

local config = require("pillion.config")

local M = {}

---@class pillion.Project
---@field text string
---@field evaluation boolean
---@field server? table The server's status, while one runs.
---@field modes? { name: string }[]
---@field clients? { name: string }[]

---The latest status of each open project, by its root.
---@type table<string, pillion.Project>
M.projects = {}

---What shows each event.
---@type table<string, fun(event: table)>
M.on = {}

---@type integer?
local job

---@param message string
local function ended(message)
  if job then
    -- Not `jobstop`, which also ends the process's children: a server may have other editors.
    pcall(vim.fn.chanclose, job, "stdin")
    job, M.projects = nil, {}
    vim.cmd("redrawstatus!")
    if vim.v.exiting == vim.NIL then
      vim.notify(message, vim.log.levels.ERROR)
    end
  end
end

---@param line string
local function receive(line)
  local ok, event = pcall(vim.json.decode, line, { luanil = { object = true } })
  if not ok or type(event) ~= "table" then
    ended(("Check `program` in setup(): it printed %q, which Pillion would not."):format(line:sub(1, 200)))
  elseif M.on[event.event] then
    M.on[event.event](event)
  end
end

---@return integer
local function connect()
  local program, partial_line, stderr = config.program(), "", ""
  return vim.fn.jobstart({ program, "editor", ("--plugin=%s/pillion"):format(vim.fn.stdpath("state")) }, {
    -- On exit Neovim signals a job's children too. Detached, this one ends when its stdin closes.
    detach = true,
    on_stdout = function(_, lines)
      lines[1] = partial_line .. lines[1]
      partial_line = table.remove(lines)
      vim.iter(lines):each(receive)
    end,
    on_stderr = function(_, lines)
      stderr = (stderr .. table.concat(lines, "\n")):sub(-2000)
    end,
    on_exit = function(id, code)
      if id == job then
        ended(("%s ended with code %d. Run :Pillion start again. %s"):format(program, code, stderr))
      end
    end,
  })
end

---@param method string
---@param params? table
---@param path? string A folder of the project that is meant.
function M.send(method, params, path)
  job = job or connect()
  local root = path and config.root_of(path)
  local line = vim.json.encode({ method = method, params = params, path = root or path, exact = root ~= nil })
  -- Sending fails only when the process is gone, which `on_exit` reports.
  pcall(vim.fn.chansend, job, line .. "\n")
end

---The real folder of a buffer's file; for any other buffer, the working directory.
---@param buffer integer
---@return string
function M.folder(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local folder = vim.b[buffer].pillion_root
    or (name ~= "" and vim.bo[buffer].buftype == "" and vim.fs.dirname(name))
  return config.real(folder or vim.fn.getcwd())
end

---The innermost open project that holds the current buffer.
---@return pillion.Project?
function M.current()
  return next(M.projects) and M.projects[config.innermost(vim.tbl_keys(M.projects), M.folder(0)) or ""]
end

return M
