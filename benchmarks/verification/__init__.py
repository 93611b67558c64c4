"""The cases of the verification table, by topic. They share their systems and reference values with the tests."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
