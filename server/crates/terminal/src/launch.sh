# Runs in the pane, under the person's login shell. The lines above set the variables and the commands, as "$@".
cd "$workspace" || exit
PATH="${preferred:+$preferred:}$PATH:$inherited"
# A pager would hold a submission until it timed out.
export PATH PAGER=cat
# Editors and MCP clients often pass on no locale, and runtimes then garble all but ASCII.
[ -n "$LC_ALL$LC_CTYPE$LANG" ] || export LC_CTYPE="$utf8"

for command; do
  if [ -n "$chosen" ]; then
    printf '%s' "$command" >"$report"
    eval "exec $command"
  elif program=$(command -v "${command%% *}"); then
    printf '%s' "$program" >"$report"
    eval "exec $command"
  fi
done
: >"$report"
