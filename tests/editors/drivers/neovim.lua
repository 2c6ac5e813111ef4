-- The init file of the stories' Neovim: it records messages, and loads the plugin as a package manager would.

_G.messages = {}
vim.notify = function(message, level)
  table.insert(_G.messages, (level == vim.log.levels.ERROR and "Error: " or "") .. message)
end
vim.ui.select = function(items, _, choose)
  choose(items[1])
end

vim.opt.runtimepath:append(vim.env.STORY_PLUGIN)
vim.o.swapfile = false
_G.options = vim.json.decode(vim.env.STORY_OPTIONS)
require("pillion").setup(_G.options)
vim.o.statusline = "%{v:lua.require'pillion'.statusline()}"
