-- The options of `setup`. They come from the person's own configuration: no file of a project is read.

local M = {}

---@class pillion.ProjectOptions
---@field allow_evaluation? boolean Let agents evaluate any code and edit source files.
---@field auto_start? boolean Start on opening a project's first Clojure file.
---@field toolsets? string[]
---@field launch? string A command that starts the project's nREPL server.
---@field port_file? string
---@field policy_file? string Starts in `restricted` mode with this policy.

---@class pillion.Options: pillion.ProjectOptions
---@field program? string
---@field diagnostics? boolean Show lint's findings. By default it does where no other linter is at work.
---@field root_markers? string[] Names that mark a project's root, in place of Pillion's own rule.
---@field projects? table<string, pillion.ProjectOptions> Options for single projects, by folder.

local PROJECT_TYPES = {
  allow_evaluation = "boolean",
  auto_start = "boolean",
  toolsets = "table",
  launch = "string",
  port_file = "string",
  policy_file = "string",
}

local TYPES = vim.tbl_extend("error", PROJECT_TYPES, {
  program = "string",
  diagnostics = "boolean",
  root_markers = "table",
  projects = "table",
})

---@type pillion.Options
local DEFAULTS = { program = "pillion", projects = {} }

---@type pillion.Options
M.options = DEFAULTS

---A misspelt `policy_file` must not pass in silence.
---@param options table
---@param types table<string, string>
local function check(options, types)
  for name, value in pairs(options) do
    if not types[name] then
      error(("pillion: there is no option %s here; see :help pillion-options"):format(name), 0)
    elseif type(value) ~= types[name] then
      error(("pillion: the option %s must be a %s"):format(name, types[name]), 0)
    end
  end
end

---With symlinks resolved, so that each project has one name.
---@param path string
---@return string
function M.real(path)
  return vim.fs.normalize(vim.uv.fs_realpath(path) or path, { expand_env = false })
end

---@param options pillion.Options
function M.set(options)
  check(options, TYPES)
  local projects = {}
  for folder, own in pairs(options.projects or {}) do
    check(own, PROJECT_TYPES)
    projects[M.real(vim.fs.normalize(folder))] = own
  end
  M.options = vim.tbl_extend("force", DEFAULTS, options, { projects = projects })
end

---@param roots string[]
---@param folder string
---@return string?
function M.innermost(roots, folder)
  return vim.iter(roots):fold(nil, function(found, root)
    local holds = vim.startswith(folder .. "/", M.real(root) .. "/")
    return holds and #root > #(found or "") and root or found
  end)
end

---The root that the options give a folder, if they do.
---@param folder string
---@return string?
function M.root_of(folder)
  local marked = M.options.root_markers and vim.fs.root(folder, M.options.root_markers)
  return M.innermost(vim.list_extend(vim.tbl_keys(M.options.projects), { marked }), folder)
end

---The full path of the program.
---@return string
function M.program()
  local path = vim.fn.exepath(vim.fs.normalize(M.options.program))
  if path == "" then
    error(
      ("Cannot find %s: install Pillion, or give its path as `program` in setup()."):format(M.options.program),
      0
    )
  end
  return path
end

return M
