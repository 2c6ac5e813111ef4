// The Java and Clojure that tests/needs/repl.sh installs, or the ones that the environment names.
import os from "node:os";
import path from "node:path";

const tools = process.env.PILLION_TEST_TOOLS;
const newestClojure = ["clojure", "spec.alpha", "core.specs.alpha"].map((jar) => path.join(tools, `clojure/${jar}.jar`));
const clojure = process.env.PILLION_TEST_CLOJURE ?? newestClojure.join(":");
const nrepl = process.env.PILLION_TEST_NREPL ?? "/usr/share/java/nrepl.jar";

export const java = process.env.PILLION_TEST_JAVA ?? path.join(tools, "conda/jdk/bin/java");

/** The arguments of `java` for an nREPL on loopback, with further jars from /usr/share/java. */
export function nreplArguments(jars = []) {
  const classpath = ["src", "test", clojure, nrepl, ...jars.map((jar) => `/usr/share/java/${jar}.jar`)];
  // Where Debian keeps the native half of SQLite's driver. Only its own JDKs look there.
  const native = `-Djava.library.path=/usr/lib/${os.machine()}-linux-gnu/jni`;
  return [native, "-cp", classpath.join(":"), "clojure.main", "-m", "nrepl.cmdline", "-b", "127.0.0.1"];
}
