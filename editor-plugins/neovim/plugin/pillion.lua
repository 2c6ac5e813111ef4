-- Makes `:Pillion` work without a call to `setup`. The plugin loads when it is first used.

vim.api.nvim_create_user_command("Pillion", function(command)
  require("pillion.commands").run(command.fargs)
end, {
  nargs = "*",
  desc = "Start, show and steer Pillion",
  complete = function(lead, line, cursor)
    return require("pillion.commands").complete(lead, line:sub(1, cursor))
  end,
})
