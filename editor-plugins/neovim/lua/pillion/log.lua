-- Each project's log: a scratch buffer of who evaluated what, with the results.

local M = {}

local MAX_LINES = 10000

---@type table<string, integer>
local buffers = {}

---@param root string
---@return integer
local function buffer_of(root)
  local old = buffers[root]
  if old and vim.api.nvim_buf_is_loaded(old) then
    return old
  elseif old and vim.api.nvim_buf_is_valid(old) then
    vim.api.nvim_buf_delete(old, { force = true })
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, "pillion://" .. root)
  vim.b[buffer].pillion_root = root
  vim.bo[buffer].filetype = "pillion"
  vim.bo[buffer].undolevels = -1
  vim.bo[buffer].modifiable = false
  buffers[root] = buffer
  return buffer
end

---Adds `text`. A window whose cursor is on the last line follows.
---@param root string
---@param text string
function M.append(root, text)
  local buffer = buffer_of(root)
  local last = vim.api.nvim_buf_line_count(buffer)
  local following = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == last
  end, vim.fn.win_findbuf(buffer))
  local empty = last == 1 and vim.api.nvim_buf_get_lines(buffer, 0, 1, true)[1] == ""

  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, empty and 0 or -1, -1, true, vim.split(text, "\r?\n"))
  local excess = vim.api.nvim_buf_line_count(buffer) - MAX_LINES
  if excess > 0 then
    vim.api.nvim_buf_set_lines(buffer, 0, excess, true, {})
  end
  vim.bo[buffer].modifiable = false

  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---Opens the log below, and leaves the cursor where it is.
---@param root string
function M.show(root)
  local buffer = buffer_of(root)
  if vim.fn.bufwinid(buffer) == -1 then
    local window = vim.api.nvim_open_win(buffer, false, { split = "below", win = -1, height = 12 })
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

return M
