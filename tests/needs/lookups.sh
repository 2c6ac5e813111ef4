# shellcheck shell=bash
# Libraries whose source the look-ups are held against, git for a branch switch, and unzip for the benchmark.
need_apt git unzip libmedley-clojure libinstaparse-clojure libtest-check-clojure libtools-reader-clojure libhoneysql-clojure
