# shellcheck shell=bash
# Libraries whose source the look-ups are held against, and the tools that the tests of fresh answers use.
need_apt git libmedley-clojure libinstaparse-clojure libtest-check-clojure libtools-reader-clojure libhoneysql-clojure
