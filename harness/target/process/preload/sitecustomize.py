"""Loaded into every Python process of an agent, through PYTHONPATH."""

import os
import sys

_may_fork = "MISHAP_WARM" in os.environ and sys.version_info >= (3, 10) and sys.implementation.name == "cpython"
if _may_fork:
    import mishap_warm

    mishap_warm.ask()

if sys.version_info >= (3, 9):  # noqa: UP036 (an agent may start any Python)
    import mishap_shim

    mishap_shim.install()
    if _may_fork:
        mishap_warm.proceed()
    mishap_shim.attach()

# Step aside for the sitecustomize that this one hides, if there is one.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
    sys.modules[__name__] = _this
