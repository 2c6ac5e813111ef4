# shellcheck shell=bash
# The ClojureScript compiler, which the stand-ins for shadow-cljs and Piggieback run, and core.async for shadow's relay.
copy_clojurescript() {
  rm -rf "$PILLION_TEST_TOOLS/clojurescript"
  # The compiler caches its own libraries only in a home folder that exists.
  mkdir -p "$PILLION_TEST_TOOLS/clojurescript/home"
  mvn -q -B -f tests/needs/clojurescript.pom dependency:copy-dependencies \
    -DexcludeArtifactIds=clojure,spec.alpha,core.specs.alpha -DoutputDirectory="$PILLION_TEST_TOOLS/clojurescript"
}
once "$PILLION_TEST_TOOLS/clojurescript/.installed" "$(cksum <tests/needs/clojurescript.pom)" "with Maven: ClojureScript" \
  copy_clojurescript
