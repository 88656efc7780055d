"""Runs a command, then prints its CPU seconds and peak megabytes on a last line.

A child's peak starts at its parent's size, so the parent must be a process as small as this one.
"""

import os
import sys

if __name__ == "__main__":
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
    if status:
        sys.exit(1)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\n{[usage.ru_utime + usage.ru_stime, peak_bytes / 1e6]}")
