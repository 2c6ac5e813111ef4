import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import jdk.jshell.SourceCodeAnalysis;
import jdk.jshell.tool.JavaShellToolBuilder;
import sun.misc.Signal;

/**
 * The JDK's jshell with one more command, /pillion FOLDER, which runs a submission as if it were typed. It reaches into
 * the tool because the public way, /open, shows no values, drops unfinished code in silence and cannot be interrupted.
 */
public class Shell {
    private static Object tool;
    private static volatile boolean interrupted;

    public static void main(String[] arguments) throws Exception {
        JavaShellToolBuilder builder = JavaShellToolBuilder.builder();
        tool = builder.getClass().getMethod("rawTool").invoke(builder);

        String nested = tool.getClass().getName() + "$";
        Class<?> command = Class.forName(nested + "Command");
        Class<?> kind = Class.forName(nested + "CommandKind");
        Class<?> completion = Class.forName(nested + "CompletionProvider");
        Function<String, Boolean> submit = folder -> submit(Path.of(folder));
        Object hidden = open(kind.getField("HIDDEN")).get(null);
        Object added = open(command.getConstructor(String.class, Function.class, completion, kind))
                .newInstance("/pillion", submit, field("EMPTY_COMPLETION_PROVIDER"), hidden);
        method("registerCommand", command).invoke(tool, added);

        // Ctrl-C would stop one snippet and tell nobody, so the rest would run.
        Method stop = method("stop");
        Signal.handle(new Signal("URG"), signal -> {
            interrupted = true;
            try {
                stop.invoke(tool);
            } catch (ReflectiveOperationException error) {
                error.printStackTrace();
            }
        });
        method("start", String[].class).invoke(tool, (Object) arguments);
        System.exit(0);
    }

    private static boolean submit(Path folder) {
        try {
            String code = Files.readString(folder.resolve("code"));
            byte[] done = Files.readAllBytes(folder.resolve("done"));
            byte[] failed = Files.readAllBytes(folder.resolve("failed"));
            interrupted = false;
            mark(Files.readAllBytes(folder.resolve("begin")));
            boolean succeeded = run(code);
            boolean exiting = !(Boolean) field("regenerateOnDeath");
            if (!exiting) {
                mark(succeeded ? done : failed);
            }
        } catch (IOException | ReflectiveOperationException error) {
            error.printStackTrace();
        }
        return true;
    }

    private static boolean run(String code) throws ReflectiveOperationException {
        for (code = code.strip(); !code.isEmpty(); code = code.strip()) {
            if (interrupted) {
                return false;
            }
            if (code.startsWith("/") && !code.startsWith("//") && !code.startsWith("/*")) {
                String[] lines = (code + "\n").split("\n", 2);
                method("processCommand", String.class).invoke(tool, lines[0]);
                code = lines[1];
                continue;
            }
            // The newline keeps a semicolon that jshell adds out of a comment.
            var next = ((SourceCodeAnalysis) field("analysis")).analyzeCompletion(code + "\n");
            if (next.completeness() == SourceCodeAnalysis.Completeness.EMPTY) {
                break;
            }
            // Given what is unfinished, the compiler says what is missing.
            boolean complete = next.completeness().isComplete();
            String snippet = complete ? next.source() : code;
            Object succeeded = method("processSourceCatchingReset", String.class).invoke(tool, snippet);
            if (!(Boolean) succeeded || !(Boolean) field("live")) {
                return false;
            }
            code = complete ? next.remaining() : "";
        }
        return true;
    }

    private static void mark(byte[] text) throws IOException {
        System.out.write(text);
        System.out.flush();
    }

    private static Method method(String name, Class<?>... parameters) throws ReflectiveOperationException {
        return open(tool.getClass().getDeclaredMethod(name, parameters));
    }

    private static Object field(String name) throws ReflectiveOperationException {
        return open(tool.getClass().getDeclaredField(name)).get(tool);
    }

    private static <T extends AccessibleObject> T open(T member) {
        member.setAccessible(true);
        return member;
    }
}
