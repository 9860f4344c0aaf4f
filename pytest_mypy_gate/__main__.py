import sys

from pytest_mypy_gate.cli import main

sys.exit(main())
