# Gives the prompt `_pillion`, and no other name. The line that calls it is short, because line editors redraw each key.
def _pillion_start(scope: dict) -> None:
    import builtins
    import os

    def load(path: str, namespace: dict) -> dict:
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec"), namespace)
        return namespace

    del scope["_pillion_start"]
    builtins._pillion = load(os.path.join(os.environ["PILLION_SETUP"], "submit.py"), {})["submit"]
    if os.environ["PILLION_PYTHONSTARTUP"]:
        load(os.environ["PILLION_PYTHONSTARTUP"], scope)


_pillion_start(globals())
