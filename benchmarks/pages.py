"""Rewriting the tables of a page in docs, and nothing else on it."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def short(error):
    """An error to two digits, as in 1.2e-5."""
    return re.sub(r"e([-+])0", r"e\1", f"{error:.1e}") if error else "0"


def rewrite(page, mark, text):
    """Replace what stands between ``<!-- mark -->`` and ``<!-- end -->``."""
    path = DOCS / page
    before, rest = path.read_text("utf-8").split(f"<!-- {mark} -->\n")
    path.write_text(f"{before}<!-- {mark} -->\n{text}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")
