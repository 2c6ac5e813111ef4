# shellcheck shell=bash
# A real web server and connection pool, for an app that must keep serving while it is loaded.
need_apt libring-core-clojure libring-jetty-adapter-clojure libh2-java libhikaricp-java libslf4j-java
