// The Java and Clojure that tests/needs/repl.sh installs, or the ones that the environment names.
import os from "node:os";
import path from "node:path";

export const tools = process.env.PILLION_TEST_TOOLS;
const newestClojure = ["clojure", "spec.alpha", "core.specs.alpha"].map((jar) => path.join(tools, `clojure/${jar}.jar`));
const clojure = process.env.PILLION_TEST_CLOJURE ?? newestClojure.join(":");
const nrepl = process.env.PILLION_TEST_NREPL ?? path.join(tools, "nrepl/classes.jar");

export const java = process.env.PILLION_TEST_JAVA ?? path.join(tools, "conda/jdk/bin/java");

/** The options with which a JVM starts soonest. */
export const quickStart = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/** A project's classpath, with further jars from /usr/share/java. */
export const classpath = (jars = []) =>
  ["src", "test", "resources", clojure, nrepl, ...jars.map((jar) => `/usr/share/java/${jar}.jar`)].join(":");

/** The arguments of `java` for an nREPL on loopback, which evaluates `first` before it starts. */
export function nreplArguments(jars = [], first = "nil") {
  // Where Debian keeps the native half of SQLite's driver. Only its own JDKs look there.
  const native = `-Djava.library.path=/usr/lib/${os.machine()}-linux-gnu/jni`;
  return [native, "-cp", classpath(jars), "clojure.main", "-e", first, "-m", "nrepl.cmdline", "-b", "127.0.0.1"];
}
