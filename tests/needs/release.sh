# shellcheck shell=bash
# The linter of the shell scripts.
need_apt shellcheck
