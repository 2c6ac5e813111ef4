# shellcheck shell=bash
# Real REPLs: JVM nREPL, nbb (from npm) and basilisp.

# The newest Java and Clojure, which the tests use unless PILLION_TEST_JAVA or PILLION_TEST_CLOJURE names others.
need_conda jdk 'openjdk=25'
copy_jars() {
  rm -rf "$PILLION_TEST_TOOLS/clojure"
  for artifact; do
    mvn -q -B dependency:copy -Dartifact="org.clojure:$artifact" -Dmdep.stripVersion=true \
      -DoutputDirectory="$PILLION_TEST_TOOLS/clojure" || return
  done
}
clojure_jars=(clojure:1.12.8 spec.alpha:0.5.238 core.specs.alpha:0.4.74)
once "$PILLION_TEST_TOOLS/clojure/.installed" "${clojure_jars[*]}" "with Maven: ${clojure_jars[*]}" \
  copy_jars "${clojure_jars[@]}"

# The runtime must load in users' older REPLs, so the REPL tests run a second time on Java 17 and Clojure 1.11.
need_apt openjdk-17-jre-headless clojure libnrepl-clojure
old_java=$(echo /usr/lib/jvm/java-17-openjdk-*/bin/java)
on_old_jvm() {
  PILLION_TEST_JAVA=$old_java PILLION_TEST_CLOJURE=/usr/share/java/clojure.jar "$@"
}

# nREPL ships as source, and compiling it takes two thirds of each start. The old pair's classes load in the new one too.
compile_nrepl() {
  local classes=$PILLION_TEST_TOOLS/nrepl/classes
  rm -rf "$PILLION_TEST_TOOLS/nrepl" && mkdir -p "$classes" &&
    "$old_java" -Dclojure.compile.path="$classes" -cp "$classes:/usr/share/java/clojure.jar:/usr/share/java/nrepl.jar" \
      clojure.main -e "(run! compile '[nrepl.cmdline])" &&
    cp -L /usr/share/java/nrepl.jar "$classes.jar" &&
    "$PILLION_TEST_TOOLS/conda/jdk/bin/jar" --update --file "$classes.jar" -C "$classes" .
}
once "$PILLION_TEST_TOOLS/nrepl/.installed" "$(cksum </usr/share/java/nrepl.jar)" "nREPL's classes" compile_nrepl

need_pip basilisp 'basilisp==0.5.*'
basilisp=$PILLION_TEST_TOOLS/venv/basilisp
once "$basilisp/.compiled" 1 "basilisp's bytecode cache" \
  env -u PYTHONDONTWRITEBYTECODE "$basilisp/bin/basilisp" run -c "(require 'basilisp.contrib.nrepl-server)"
need_npm tests/node

# For `--launch` and `repl: "new"`: zsh, and the Clojure CLI.
need_apt zsh
need_conda clojure-cli --no-deps clojure
