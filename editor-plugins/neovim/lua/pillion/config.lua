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
---@field root_markers? string[]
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
  root_markers = "table",
  projects = "table",
})

---@type pillion.Options
local DEFAULTS = {
  program = "pillion",
  root_markers = { "deps.edn", "project.clj", "bb.edn", "nbb.edn", "shadow-cljs.edn", "basilisp.edn" },
  projects = {},
}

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

---@param options pillion.Options
function M.set(options)
  check(options, TYPES)
  for _, own in pairs(options.projects or {}) do
    check(own, PROJECT_TYPES)
  end
  M.options = vim.tbl_extend("force", DEFAULTS, options)
end

---@param root string
---@return pillion.Options
function M.of(root)
  for folder, own in pairs(M.options.projects) do
    local real = vim.uv.fs_realpath(vim.fs.normalize(folder))
    if real and vim.fs.normalize(real, { expand_env = false }) == root then
      return vim.tbl_extend("force", M.options, own)
    end
  end
  return M.options
end

---The full path of the program.
---@return string? path
---@return string? problem
function M.program()
  local path = vim.fn.exepath(vim.fs.normalize(M.options.program))
  if path == "" then
    local advice = "install Pillion, or give its path as `program` in setup()"
    return nil, ("Cannot find %s: %s."):format(M.options.program, advice)
  end
  return path
end

return M
