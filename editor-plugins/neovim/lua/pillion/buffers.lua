-- Buffers against their files: which have unsaved changes, and which to reload after an agent's edit.

local M = {}

---The buffers of files, which have unsaved changes or not.
---@param modified boolean
---@return integer[]
local function file_buffers(modified)
  return vim.tbl_filter(function(buffer)
    local name = vim.api.nvim_buf_get_name(buffer)
    return vim.api.nvim_buf_is_loaded(buffer)
      and vim.bo[buffer].buftype == ""
      and vim.bo[buffer].modified == modified
      and name ~= ""
      and not name:find("://", 1, true)
  end, vim.api.nvim_list_bufs())
end

---@return string[] paths
function M.unsaved()
  -- JSON cannot carry a name that is not UTF-8, and one such name would spoil the whole list.
  return vim.tbl_filter(function(name)
    return (pcall(vim.fn.json_encode, name))
  end, vim.tbl_map(vim.api.nvim_buf_get_name, file_buffers(true)))
end

---Reloads the unmodified buffers whose files have changed, as 'autoread' allows.
function M.reload()
  if vim.fn.getcmdwintype() == "" then
    for _, buffer in ipairs(file_buffers(false)) do
      vim.cmd.checktime(tostring(buffer))
    end
  end
end

local watching = false

---From now on, calls `callback` soon after anything that can change what `unsaved` gives.
---@param callback fun()
function M.watch(callback)
  if watching then
    return
  end
  watching = true

  local pending = false
  local function soon()
    if not pending then
      pending = true
      vim.schedule(function()
        pending = false
        callback()
      end)
    end
  end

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
