"""`python -m eigenmlp` is the `eigenmlp` command."""

import sys

from eigenmlp.cli import main

if __name__ == "__main__":
    sys.exit(main())
