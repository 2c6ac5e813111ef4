-- What agents have done: each project's log, and a batch of edits as a diff.

local M = {}

local MAX_LINES = 10000

---@type table<string, integer?>
local logs = {}

---Opens the place under the cursor, or else the first one on its line.
local function visit_place()
  local pattern = "([^%s()\"']+%.%a+):?(%d*)"
  for file, line in (vim.fn.expand("<cWORD>") .. " " .. vim.api.nvim_get_current_line()):gmatch(pattern) do
    local path = vim.fs.joinpath(vim.b.pillion_root, file)
    if vim.uv.fs_stat(path) then
      vim.cmd.wincmd("p")
      vim.cmd.buffer(tostring(vim.fn.bufadd(path)))
      return vim.fn.cursor(tonumber(line) or 1, 1)
    end
  end
end

---Opens a new scratch buffer below, and leaves the cursor where it is.
---@param name string
---@param filetype string
---@param root string
---@return integer
local function open(name, filetype, root)
  for _, old in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(old) == name then
      vim.api.nvim_buf_delete(old, { force = true })
    end
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, name)
  vim.b[buffer].pillion_root = root
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_open_win(buffer, false, { split = "below", win = -1, height = 12 })
  vim.bo[buffer].filetype = filetype
  vim.keymap.set("n", "<CR>", visit_place, { buffer = buffer, desc = "Open this place" })
  return buffer
end

---Puts `text` in place of the last line, which is empty.
---@param buffer integer
---@param text string
local function append(buffer, text)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, -2, -1, true, vim.split(text, "\r?\n"))
  vim.bo[buffer].modifiable = false
end

---A window whose cursor is on the last line follows.
---@param event { project: string, text: string, fresh?: boolean }
function M.log(event)
  local root = event.project
  logs[root] = event.fresh and open("pillion://" .. root, "pillion", root) or logs[root]
  local buffer = logs[root]
  if not buffer or not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  local following = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == vim.api.nvim_buf_line_count(buffer)
  end, vim.fn.win_findbuf(buffer))
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(
    buffer,
    0,
    math.max(0, vim.api.nvim_buf_line_count(buffer) - MAX_LINES),
    true,
    {}
  )
  append(buffer, event.text)
  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---@param event { project: string, title: string, text: string }
function M.diff(event)
  append(open("pillion://changes", "diff", event.project), event.title .. "\n" .. event.text)
end

return M
