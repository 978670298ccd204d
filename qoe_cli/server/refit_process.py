"""One refit of the study in a folder, printed as JSON. The server starts it as: python -m ... FOLDER COUNT"""

import json
import os
import sys
import threading
from pathlib import Path

from qoe_cli.support.errors import InputError


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(19)  # Participants come first.
    # On Windows, a library with Fortran in it cannot load while a thread waits on the standard input (numpy issue
    # 24290). Some load in the middle of a refit, so the server's pipe moves to another descriptor.
    from_server = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    from qoe_cli.workflow.refit import refit

    threading.Thread(target=_end_with_the_server, args=[from_server], daemon=True).start()
    try:
        print(json.dumps(refit(Path(sys.argv[1]), int(sys.argv[2]))._asdict()))
    except InputError as error:
        sys.exit(" ".join(str(error).split()))


def _end_with_the_server(pipe: int) -> None:
    """The pipe closes when the server ends, even if that was killed."""
    os.read(pipe, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
