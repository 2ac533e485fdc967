import subprocess
import sys

import pytest

PROGRAM = """
import atexit, os, sys
from rumorwatch.cli.exiting import skipping_teardown

class Slow:
    def __del__(self, write=os.write):
        write(1, b"freed ")

with skipping_teardown():
    kept = Slow()
    atexit.register(os.write, 2, b"handler")
    print("buffered", end=" ")
    sys.exit(int(sys.argv[1]))
"""


@pytest.mark.parametrize(("code", "printed"), [(0, {"buffered"}), (3, {"buffered", "freed"})])
def test_only_success_skips_the_teardown_and_no_output_is_lost(code, printed):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, str(code)], capture_output=True, text=True
    )
    assert (done.returncode, set(done.stdout.split()), done.stderr) == (code, printed, "handler")
