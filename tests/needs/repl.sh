# shellcheck shell=bash
# Real REPLs: JVM nREPL on two JDKs, nbb (from npm) and basilisp.
need_apt default-jre-headless clojure libnrepl-clojure
need_conda jdk21 'openjdk=21'
need_pip basilisp 'basilisp==0.5.*'
need_npm tests/node
