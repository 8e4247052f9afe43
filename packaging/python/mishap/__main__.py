"""`python -m mishap` is the same as `mishap`."""

import os
import sys

from . import program

os.execv(program(), [str(program()), *sys.argv[1:]])
