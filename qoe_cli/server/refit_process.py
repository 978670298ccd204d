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
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    from qoe_cli.workflow.refit import refit

    try:
        print(json.dumps(refit(Path(sys.argv[1]), int(sys.argv[2]))._asdict()))
    except InputError as error:
        sys.exit(" ".join(str(error).split()))


def _end_with_the_server() -> None:
    """The input closes when the server ends, even if that was killed."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
