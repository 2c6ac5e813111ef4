# Runs a submission in Main, with the scoping rules of the prompt.
let (code, start, done, failed) = (read("@DIR@/" * name, String) for name in ("code", "begin", "done", "failed"))
    REPL = Base.REPL_MODULE_REF[]
    print(start)
    ending = try
        value = include_string(REPL.softscope, Main, code, "submission")
        if value !== nothing && !REPL.ends_with_semicolon(code)
            Base.invokelatest(display, value)
        end
        done
    catch error
        frames = stacktrace(catch_backtrace())
        ours = something(findfirst(frame -> frame.func === :eval, frames), 1)
        print("ERROR: ")
        Base.invokelatest(showerror, stdout, error isa LoadError ? error.error : error)
        foreach(frame -> print("\n  at ", frame), first(frames[1:ours-1], 20))
        failed
    end
    Libc.flush_cstdio()
    print(ending)
end
