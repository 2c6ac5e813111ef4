-- Which buffers have unsaved changes.

local coalesced = require("pillion.coalesced")

local M = {}

---Whether a buffer holds a local file.
---@param buffer integer
---@return boolean
function M.is_file(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ""
    and name ~= ""
    and not name:find("://", 1, true)
end

---@return string[] paths
function M.unsaved()
  local modified = vim.tbl_filter(function(buffer)
    return M.is_file(buffer) and vim.bo[buffer].modified
  end, vim.api.nvim_list_bufs())
  -- JSON cannot carry a name that is not UTF-8, and one such name would spoil the whole list.
  return vim.tbl_filter(function(name)
    return (pcall(vim.fn.json_encode, name))
  end, vim.tbl_map(vim.api.nvim_buf_get_name, modified))
end

local watching = false

---From now on, calls `callback` soon after anything that can change what `unsaved` gives.
---@param callback fun()
function M.watch(callback)
  if watching then
    return
  end
  watching = true
  local soon = coalesced(callback)

  -- No autocommand tells of a change to a hidden buffer, as a language server's rename makes.
  local attached = {} ---@type table<integer, boolean?>
  ---@param buffer integer
  local function attach(buffer)
    if not attached[buffer] and vim.bo[buffer].buftype == "" then
      attached[buffer] = vim.api.nvim_buf_attach(buffer, false, {
        on_lines = soon,
        on_reload = soon,
        on_detach = function()
          attached[buffer] = nil
          soon()
        end,
      })
    end
  end

  local group = vim.api.nvim_create_augroup("pillion.unsaved", {})
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, {
    group = group,
    callback = function(event)
      attach(event.buf)
      soon()
    end,
  })
  vim.api.nvim_create_autocmd("OptionSet", { group = group, pattern = "modified", callback = soon })
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    attach(buffer)
  end
end

return M
