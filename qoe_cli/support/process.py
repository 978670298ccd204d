"""What qoe knows of the process that it runs in."""

import time

# The package imports this module before any other.
started = time.time()
# Whether the process is qoe's own command, and not a program of a user's, which may have altered qoe's code.
is_command = False
# Files that are half written, which an interrupted command removes.
unfinished_files: set = set()
