-- What the person chose for each project, kept in Neovim's state folder: one small file a project.

local M = {}

---@class pillion.Choices
---@field mode? string The mode while evaluation is off.
---@field evaluation? boolean
---@field option? boolean `allow_evaluation` as last seen, so that a change is noticed.

---@param root string
---@return string
local function file(root)
  return ("%s/pillion/%s.json"):format(vim.fn.stdpath("state"), vim.fn.sha256(root))
end

---Read each time, since another Neovim may have changed it.
---@param root string
---@return pillion.Choices
function M.choices(root)
  if not vim.uv.fs_stat(file(root)) then
    return {}
  end
  local ok, choices = pcall(vim.json.decode, table.concat(vim.fn.readfile(file(root))))
  if not ok or type(choices) ~= "table" then
    error(("Cannot read %s. Run :Pillion forget."):format(file(root)), 0)
  end
  return choices
end

---@param root string
---@param change pillion.Choices
function M.remember(root, change)
  local choices = vim.tbl_extend("force", M.choices(root), change, { root = root })
  local fresh = ("%s.%d"):format(file(root), vim.fn.getpid())
  vim.fn.mkdir(vim.fs.dirname(fresh), "p")
  vim.fn.writefile({ vim.json.encode(choices) }, fresh)
  assert(vim.uv.fs_rename(fresh, file(root)))
end

---Lets a changed `allow_evaluation` overrule the last toggle.
---@param root string
---@param option? boolean
---@return boolean changed
function M.follow(root, option)
  option = option == true
  if option == (M.choices(root).option == true) then
    return false
  end
  M.remember(root, { option = option, evaluation = option })
  return true
end

---@param root string
function M.forget(root)
  vim.fn.delete(file(root))
end

return M
