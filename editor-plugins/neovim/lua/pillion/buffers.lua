-- Tells Pillion which files are open and unsaved, and shows their changes on disk and lint's findings in them.

local config = require("pillion.config")
local desk = require("pillion.desk")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion")

---The buffers that hold local files, by name.
---@return table<string, integer?>
local function files()
  local found = {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local name = vim.api.nvim_buf_get_name(buffer)
    local is_file = vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].buftype == "" and name ~= ""
    -- JSON cannot carry a name that is not UTF-8, and one such name would spoil the whole list.
    if is_file and not name:find("://", 1, true) and pcall(vim.fn.json_encode, name) then
      found[name] = buffer
    end
  end
  return found
end

---@param buffer integer
---@return boolean
local function wants_findings(buffer)
  if config.options.diagnostics ~= nil then
    return config.options.diagnostics
  end
  local has_lsp = next(vim.lsp.get_clients({ bufnr = buffer, name = "clojure_lsp" }))
  return not (has_lsp or package.loaded.lint or vim.g.loaded_ale or vim.g.did_coc_loaded)
end

local told, is_due = nil, false

local function report()
  is_due = false
  local open = {}
  -- The command-line window allows no reload. After it, each file is news again.
  local is_locked = vim.fn.getcmdwintype() ~= ""
  for name, buffer in vim.spairs(files()) do
    if vim.bo[buffer].modified or not is_locked then
      table.insert(open, { path = name, unsaved = vim.bo[buffer].modified, lint = wants_findings(buffer) })
    end
  end
  if next(desk.projects) and not vim.deep_equal(open, told) then
    told = open
    desk.send("files", { files = open })
  end
end

local function report_soon()
  if not is_due then
    is_due = true
    vim.schedule(report)
  end
end

local attached = {} ---@type table<integer, boolean?>

---No autocommand tells of a change to a hidden buffer, as a language server's rename makes.
---@param buffer integer
local function attach(buffer)
  if not attached[buffer] and vim.bo[buffer].buftype == "" then
    attached[buffer] = vim.api.nvim_buf_attach(buffer, false, {
      on_lines = report_soon,
      on_reload = report_soon,
      on_detach = function()
        attached[buffer] = nil
        report_soon()
      end,
    })
  end
end

---Reports the open files now, and whenever they may have changed.
function M.follow()
  local group = vim.api.nvim_create_augroup("pillion.files", {})
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, {
    group = group,
    callback = function(event)
      vim.b[event.buf].pillion_missing = event.event == "BufNewFile"
      attach(event.buf)
      report_soon()
    end,
  })
  vim.api.nvim_create_autocmd("OptionSet", { group = group, pattern = "modified", callback = report_soon })
  vim.api.nvim_create_autocmd(
    { "LspAttach", "CmdwinEnter", "CmdwinLeave" },
    { group = group, callback = report_soon }
  )
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
  told = nil
  report()
end

---@param event { paths: string[] }
function M.changed(event)
  local open = files()
  for _, path in ipairs(event.paths) do
    local buffer = open[path]
    if buffer and not vim.bo[buffer].modified and vim.fn.getcmdwintype() == "" then
      if vim.b[buffer].pillion_missing then
        -- Of a new file, `:checktime` would ask whatever 'autoread' says.
        vim.api.nvim_buf_call(buffer, vim.cmd.edit)
      else
        vim.cmd.checktime(tostring(buffer))
      end
    end
  end
end

---@param event { path: string, findings: table[] }
function M.diagnostics(event)
  local buffer = files()[event.path]
  local diagnostics = vim.tbl_map(function(finding)
    return {
      lnum = finding.line - 1,
      col = #finding.before,
      end_col = #finding.before + #finding.text,
      severity = vim.diagnostic.severity[finding.level == "error" and "ERROR" or "WARN"],
      message = finding.message,
      code = finding.rule,
      source = "Pillion",
    }
  end, event.findings)
  if buffer then
    vim.diagnostic.set(namespace, buffer, diagnostics)
  end
end

return M
