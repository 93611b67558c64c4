"""The nodes, line elements and sets of an Abaqus input file.

meshio's reader loses data without a word: all but the last *NODE block, sets that are named on *NODE, repeated or
made of other sets, and whatever follows a comment in a block. So these four keywords are read here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from femstring.files.meshes.cells import Cells, Corrupt, Unsupported, check_count

_LINE = re.compile(r"B[23][123]|T[23]D[23]|PIPE[23][12]|FRAME[23]D")
_THREE_NODES = re.compile(r"B[23]2|T[23]D3|PIPE[23]2")
_MOVES_OR_MAKES = ("INCLUDE", "NGEN", "NFILL", "NCOPY", "NMAP", "ELGEN", "ELCOPY")


def _blocks(text: str) -> Iterator[tuple[str, dict[str, str], list[list[str]]]]:
    """Each keyword, with its options and its rows of data."""
    bare = re.sub(r"(?m)^[ \t]*\*\*.*\n?", "", text)
    for block in re.split(r"(?m)^[ \t]*\*", bare)[1:]:
        head, *lines = block.split("\n")
        while head.rstrip().endswith(",") and lines and "=" in lines[0]:
            head += lines.pop(0)
        keyword, *words = head.split(",")
        options = {key.strip().upper(): value.strip(' \t"') for key, _, value in (w.partition("=") for w in words)}
        rows = [[word.strip(' \t"') for word in line.strip(" \t,").split(",")] for line in lines if line.strip(" \t,")]
        yield keyword.strip().upper(), options, rows


def read_abaqus(text: str) -> Cells:
    for block in re.findall(r"(?im)^\*ELEMENT *,.*\n([^*]*)", text):
        check_count(block.count("\n"))
    nodes: dict[int, list[float]] = {}
    lines: dict[int, list[int]] = {}
    sets: dict[str, dict[str, set[int]]] = {"NSET": {}, "ELSET": {}}
    spellings: dict[str, str] = {}
    other_kinds, instances = set(), 0

    def members(kind: str, name: str) -> set[int]:
        return sets[kind].setdefault(spellings.setdefault(name.upper(), name), set())

    for keyword, options, rows in _blocks(text):
        instances += keyword == "INSTANCE"
        is_placed = keyword in ("INSTANCE", "SYSTEM") and (instances > 1 or bool(rows))
        is_indirect = keyword in ("NODE", "ELEMENT") and ("INPUT" in options or options.get("SYSTEM", "R") != "R")
        if keyword in _MOVES_OR_MAKES or is_placed or is_indirect:
            cause = f"its *{keyword} makes or moves nodes or elements, which is not read"
            raise Unsupported(f"{cause}. Write one flat input file, without parts and assemblies")
        added: list[int] = []
        if keyword == "NODE":
            for label, *place in rows:
                added.append(_new(int(label), nodes, "node"))
                nodes[added[-1]] = [float(word.upper().replace("D", "E") or 0) for word in [*place, "", ""][:3]]
                if len(place) < 2:
                    raise Corrupt(f"node {label} lacks coordinates")
        elif keyword == "ELEMENT" and not _LINE.match(options["TYPE"].upper()):
            other_kinds.add(options["TYPE"])
        elif keyword == "ELEMENT":
            count = 3 if _THREE_NODES.match(options["TYPE"].upper()) else 2
            for label, *ends in rows:  # A node after these only orients the section.
                added.append(_new(int(label), lines, "element"))
                lines[added[-1]] = [int(ends[i]) for i in ((0, 2, 1) if count == 3 else (0, 1))]
        elif keyword in sets and "GENERATE" in options:
            for first, last, *step in rows:
                run = range(int(first), int(last) + 1, int(step[0]) if step else 1)
                added += (label for label in (nodes if keyword == "NSET" else lines) if label in run)
        elif keyword in sets:
            for word in (word.rpartition(".")[2] for row in rows for word in row if word):
                added += [int(word)] if word.isdigit() else sets[keyword][spellings[word.upper()]]
        kind = {"NODE": "NSET", "ELEMENT": "ELSET"}.get(keyword, keyword)
        if kind in sets and kind in options:
            members(kind, options[kind]).update(added)
    if not nodes:
        raise Corrupt("it has no *NODE block")
    row_of = {label: row for row, label in enumerate(nodes)}
    if not all(label in row_of for labels in (*lines.values(), *sets["NSET"].values()) for label in labels):
        raise Corrupt("an element or a set has a node that is not in the file")
    cells = Cells(np.array(list(nodes.values())), other_kinds=other_kinds)
    for count in (2, 3):
        labels = [label for label, ends in lines.items() if len(ends) == count]
        groups = [(name, np.flatnonzero(np.isin(labels, list(chosen)))) for name, chosen in sets["ELSET"].items()]
        cells.add("line", np.array([[row_of[n] for n in lines[label]] for label in labels]).reshape(-1, count), groups)
    cells.point_groups = {name: {row_of[label] for label in chosen} for name, chosen in sets["NSET"].items()}
    return cells


def _new(label: int, known: dict[int, list[float]] | dict[int, list[int]], what: str) -> int:
    if label in known:
        raise Unsupported(f"{what} {label} is given twice. If it has several parts, write one flat input file")
    return label
