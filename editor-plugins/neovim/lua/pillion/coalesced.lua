---A function that has `action` run soon, where the editor's API is safe to use: once for any number of calls till then.
---@param action fun()
---@return fun()
return function(action)
  local pending = false
  return function()
    if not pending then
      pending = true
      vim.schedule(function()
        pending = false
        action()
      end)
    end
  end
end
