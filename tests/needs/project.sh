# shellcheck shell=bash
# Real HoneySQL, JDBC drivers, a connection pool and a PostgreSQL server, which the tests start themselves.
need_apt libhoneysql-clojure libxerial-sqlite-jdbc-java libpostgresql-jdbc-java libh2-java libhikaricp-java \
  libslf4j-java postgresql
