import sys

from qoe_cli.cli.main import main

sys.exit(main())
