-- `:checkhealth pillion`.

local config = require("pillion.config")
local desk = require("pillion.desk")

local M = {}

local PATIENCE_MS = 20000

---@param command string[]
---@return boolean ok
---@return string output
local function run(command)
  local spawned, process = pcall(vim.system, command, { text = true })
  if not spawned then
    return false, tostring(process)
  end
  local result = process:wait(PATIENCE_MS)
  return result.code == 0, vim.trim((result.stdout or "") .. (result.stderr or ""))
end

function M.check()
  vim.health.start("Pillion")
  if vim.fn.has("nvim-0.10") == 0 then
    return vim.health.error("Pillion needs Neovim 0.10 or later.")
  end
  local found, program = pcall(config.program)
  if not found then
    return vim.health.error(program)
  end
  local runs, version = run({ program, "--version" })
  if not runs then
    return vim.health.error(("%s does not run: %s"):format(program, version))
  end
  vim.health.ok(("%s at %s"):format(version, program))

  if not next(desk.projects) then
    vim.health.info("No project is open. Open a Clojure file, then check again for each link to the REPL.")
  end
  for root, project in vim.spairs(desk.projects) do
    vim.health.start(root)
    vim.health.ok("Status: " .. project.text)
    local healthy, report = run({ program, "doctor", "--cwd", root })
    local show = healthy and vim.health.ok or vim.health.warn
    show("pillion doctor:\n" .. report)
  end
end

return M
