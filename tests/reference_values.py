"""The reference cases. Each entry of data/cases.json states its model, its values and their source."""

import json
from pathlib import Path

CASES = {case["id"]: case for case in json.loads((Path(__file__).parent / "data" / "cases.json").read_text())}
