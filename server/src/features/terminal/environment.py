import os
import sys

if sys.prefix != sys.base_prefix:
    kind = "virtual"
elif os.path.isdir(os.path.join(sys.prefix, "conda-meta")):
    kind = "conda"
else:
    kind = "not virtual"
print("interpreter:", sys.executable)
print("version:", sys.version.split()[0])
print("environment: %s (%s)" % (sys.prefix, kind))
print("directory:", os.getcwd())
