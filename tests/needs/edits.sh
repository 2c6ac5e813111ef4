# shellcheck shell=bash
# Real libraries, every form of which is edited; tests/e2e/edits/libraries.rs reads this list.
edit_libraries="libclojure-java libring-core-clojure libcompojure-clojure libinstaparse-clojure libcore-async-clojure
  libtest-check-clojure libhoneysql-clojure libmedley-clojure libspecter-clojure libclj-http-clojure
  libtools-reader-clojure libtrapperkeeper-clojure libnrepl-clojure"
# shellcheck disable=SC2086
need_apt $edit_libraries unzip
# strace delivers a signal at a chosen step of a save, and acl sets what a save must keep.
need_apt acl strace
