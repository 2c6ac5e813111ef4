# shellcheck shell=bash
# The real editors, and the linters of their plugins. The stories also use the JVM nREPL and the MCP client of repl.sh.
need_apt emacs-nox elpa-package-lint chromium fonts-dejavu-core
need_conda neovim 'nvim=0.12' 'stylua=2.5' 'lua-language-server=3.17'
need_conda neovim-oldest 'nvim=0.10.4'
need_conda code-server 'code-server=4.114'
need_npm editor-plugins/vscode
need_npm tests/editors
