# Runs a submission in the namespace of the Python or IPython prompt that calls `submit`.
import ast
import itertools
import linecache
import os
import sys
import traceback

numbers = itertools.count(1)


def read(folder: str, name: str) -> bytes:
    with open(os.path.join(folder, name), "rb") as file:
        return file.read()


def mark(text: bytes) -> None:
    # Past sys.stdout, which the code may have replaced or closed.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except Exception:
            pass
    with open(os.dup(1), "wb") as terminal:
        terminal.write(text)


def run_plain(code: str, scope: dict) -> bool:
    name = "<submission %d>" % next(numbers)
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    try:
        tree = compile(code, name, "exec", ast.PyCF_ONLY_AST)
        shown = [tree.body.pop()] if tree.body and isinstance(tree.body[-1], ast.Expr) else []
        parts = [compile(tree, name, "exec")]
        if shown:
            parts.append(compile(ast.Interactive(shown), name, "single"))
        for part in parts:
            exec(part, scope)
        return True
    except SystemExit:
        raise
    except BaseException as error:
        trace = error.__traceback__.tb_next
        sys.last_type, sys.last_value, sys.last_traceback = type(error), error, trace
        traceback.print_exception(type(error), error, trace)
        return False


def submit(folder: str) -> None:
    code, begin, done, failed = (read(folder, name) for name in ("code", "begin", "done", "failed"))
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    mark(begin)
    if shell is None:
        succeeded = run_plain(code.decode(), sys._getframe(1).f_globals)
    else:
        succeeded = shell.run_cell(code.decode()).success
        if not getattr(shell, "keep_running", True):
            return
    mark(done if succeeded else failed)
