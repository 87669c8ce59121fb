"""What a subcommand's module is given.

It has `register(subparsers)`, which sets `run` to a function from the parsed arguments to an exit
status. It imports anything heavy inside `run`, and reports a user's mistake by raising.
"""

import argparse
from typing import TypeAlias

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
