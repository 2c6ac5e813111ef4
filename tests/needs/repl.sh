# shellcheck shell=bash
# Real REPLs: JVM nREPL on two JDKs, nbb (from npm) and basilisp.
need_apt default-jre-headless clojure libnrepl-clojure
need_conda jdk21 'openjdk=21'
need_pip basilisp 'basilisp==0.5.*'
basilisp=$PILLION_TEST_TOOLS/venv/basilisp
once "$basilisp/.compiled" 1 "basilisp's bytecode cache" \
  env -u PYTHONDONTWRITEBYTECODE "$basilisp/bin/basilisp" run -c "(require 'basilisp.contrib.nrepl-server)"
need_npm tests/node
