-- Which project a buffer belongs to. Paths have their symlinks resolved, so that each project has one name.

local config = require("pillion.config")

local M = {}

local CLOJURE = { clj = true, cljs = true, cljc = true, cljd = true, edn = true, bb = true, lpy = true }

---@param name string
---@return boolean
function M.is_clojure(name)
  return CLOJURE[name:match("%.(%w+)$")] == true
end

---Jumping to a definition opens libraries, which are not the person's projects.
---@param name string
---@return boolean
function M.is_library(name)
  return (name:find("[/\\]%.gitlibs[/\\]") or name:find("[/\\]%.m2[/\\]") or name:find("://")) ~= nil
end

---The folder of a buffer's file; for any other buffer, the working directory.
---@param buffer integer
---@return string
function M.folder(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local folder = vim.b[buffer].pillion_root
  if not folder and name ~= "" and vim.bo[buffer].buftype == "" then
    folder = vim.fs.dirname(name)
  end
  local real = folder and vim.uv.fs_realpath(folder) or vim.uv.fs_realpath(vim.fn.getcwd())
  return vim.fs.normalize(real or vim.fn.getcwd(), { expand_env = false })
end

---@param root string
---@param folder string
---@return boolean
function M.holds(root, folder)
  return vim.startswith(folder .. "/", root:gsub("/$", "") .. "/")
end

---The nearest folder with a root marker, or else the git repository.
---@param buffer integer
---@return string?
function M.find_root(buffer)
  local folder = M.folder(buffer)
  for _, markers in ipairs({ config.options.root_markers, { ".git" } }) do
    local marker = vim.fs.find(markers, { upward = true, path = folder })[1]
    if marker then
      return vim.fs.dirname(marker)
    end
  end
end

---The project that a command means.
---@return string
function M.root()
  return vim.b.pillion_root or M.find_root(0) or M.folder(0)
end

return M
