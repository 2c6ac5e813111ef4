-- Shows what Pillion says, and gives it the options when it asks.

local buffers = require("pillion.buffers")
local config = require("pillion.config")
local desk = require("pillion.desk")
local history = require("pillion.history")

local LEVELS = { info = vim.log.levels.INFO, warning = vim.log.levels.WARN, error = vim.log.levels.ERROR }

local on = desk.on
on.changed, on.diagnostics, on.log, on.diff = buffers.changed, buffers.diagnostics, history.log, history.diff

function on.settings(event)
  local root = event.project
  desk.projects[root] = desk.projects[root] or { text = "stopped", evaluation = false }
  buffers.follow()
  desk.send(
    "settings",
    { own = config.options, project = config.options.projects[root], trusted = true },
    root
  )
end

function on.status(event)
  desk.projects[event.project] = event
  vim.cmd("redrawstatus!")
  vim.api.nvim_exec_autocmds("User", { pattern = "PillionStatus", modeline = false })
end

---The command that takes a step which a notice offers.
---@param action { method?: string, params?: table, setting?: string }
---@return string?
local function command(action)
  if action.setting then
    return ":help pillion-options"
  end
  local params = action.params or {}
  return action.method
    and vim.trim((":Pillion %s %s"):format(action.method, params.on and "on" or params.mode or ""))
end

function on.notice(event)
  local steps = vim.iter(event.actions):map(command):join(" or ")
  local text, hint = event.message, steps == "" and "" or " Next: " .. steps
  -- A message wider than the screen waits for a key, which news that nobody asked for must not.
  local room = vim.v.echospace - #hint
  if hint ~= "" and event.level ~= "error" and #text > room and next(vim.api.nvim_list_uis()) then
    text = vim.fn.strcharpart(text, 0, room - 3) .. "..."
  end
  vim.notify(text .. hint, LEVELS[event.level])
end

function on.choose(event)
  vim.ui.select(event.items, {
    prompt = event.prompt,
    format_item = function(item)
      return ("%s: %s"):format(item.label, item.detail)
    end,
  }, function(item)
    if item then
      desk.send(item.method, item.params, event.project)
    end
  end)
end

function on.copy(event)
  vim.fn.setreg('"', event.text)
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", event.text)
  end
end

return on
