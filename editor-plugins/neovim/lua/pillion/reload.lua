-- Reloads an unmodified Clojure buffer as soon as its file changes, in the projects where Pillion runs.
--
-- It watches the folders, because not every edit passes the server: `pillion balance` and the hook save by themselves.

local buffers = require("pillion.buffers")
local coalesced = require("pillion.coalesced")
local project = require("pillion.project")

local M = {}

---@type string[]
local roots = {}

---@type table<string, uv.uv_fs_event_t?>
local watches = {}

---The true name of a file's folder, or of the innermost one above it that exists.
---@param file string
---@return string?
local function nearest_folder(file)
  for folder in vim.fs.parents(vim.uv.fs_realpath(file) or file) do
    local real = vim.uv.fs_realpath(folder)
    if real then
      return vim.fs.normalize(real, { expand_env = false })
    end
  end
end

---The folder to watch for a buffer, if it is to follow its file.
---@param buffer integer
---@return string?
local function followed_folder(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local folder = buffers.is_file(buffer) and project.is_clojure(name) and nearest_folder(name)
  for _, root in ipairs(roots) do
    if folder and project.holds(root, folder) then
      return folder
    end
  end
end

---@param buffer integer
local function reload(buffer)
  local was_missing = vim.b[buffer].pillion_missing
  local is_missing = not vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  vim.b[buffer].pillion_missing = is_missing
  if is_missing or vim.bo[buffer].modified then
    return
  end
  if was_missing then
    -- Of a new file, `:checktime` would ask whatever 'autoread' says.
    vim.api.nvim_buf_call(buffer, vim.cmd.edit)
  else
    vim.cmd.checktime(tostring(buffer))
  end
end

---@param folder string
local function unwatch(folder)
  local watch = watches[folder]
  watches[folder] = nil
  if watch then
    watch:close()
  end
end

local soon

---@param folder string
local function watch(folder)
  local handle = assert(vim.uv.new_fs_event())
  local started, problem = handle:start(folder, {}, function(_, name)
    -- This is how the folder's own removal shows, after which the watch is deaf.
    if name == vim.fs.basename(folder) then
      unwatch(folder)
    end
    soon()
  end)
  if not started then
    handle:close()
    return vim.notify_once("Pillion cannot show agents' edits: " .. problem, vim.log.levels.WARN)
  end
  watches[folder] = handle
  -- A folder inside it may have been made just before the watch.
  soon()
end

local function refresh()
  local followed, folders = {}, {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local folder = followed_folder(buffer)
    if folder then
      table.insert(followed, buffer)
      folders[folder] = true
    end
  end
  for folder in pairs(watches) do
    if not folders[folder] then
      unwatch(folder)
    end
  end
  for folder in pairs(folders) do
    if not watches[folder] then
      watch(folder)
    end
  end
  -- The command-line window allows no reload; leaving it brings us back.
  if vim.fn.getcmdwintype() == "" then
    vim.iter(followed):filter(vim.api.nvim_buf_is_valid):each(reload)
  end
end

soon = coalesced(refresh)

---Makes the Clojure buffers under these folders, and no others, follow their files.
---@param folders string[]
function M.follow(folders)
  roots = folders
  local group = vim.api.nvim_create_augroup("pillion.reload", {})
  if #roots > 0 then
    vim.api.nvim_create_autocmd(
      { "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost", "CmdwinLeave" },
      {
        group = group,
        callback = function(event)
          vim.b[event.buf].pillion_missing = event.event == "BufNewFile"
          soon()
        end,
      }
    )
  end
  soon()
end

return M
