"""What was released keeps working: every call in surface.txt is still offered, with the same meaning.

After adding to the public names, ``python tests/project/test_surface.py`` adds them to the record.
"""

import inspect
import runpy
from pathlib import Path

import typer.main

import femstring as fs
from femstring import plugin
from femstring.cli import app

RECORD = Path(__file__).with_name("surface.txt")
REFERENCE = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_reference.py"))
DOCUMENTED = [name for names in REFERENCE["SECTIONS"].values() for name in names.split()]


def arguments(name, thing):
    """A line for the name, and one for each argument, with its place and its default."""
    yield name
    if inspect.isroutine(thing) or (isinstance(thing, type) and inspect.isfunction(thing.__init__)):
        for place, one in enumerate(inspect.signature(thing).parameters.values()):
            where = f" at {place}" * (one.kind is one.POSITIONAL_OR_KEYWORD)
            plain = isinstance(one.default, int | float | str | tuple | None)
            default = " required" if one.default is one.empty and "VAR" not in one.kind.name else ""
            yield f"{name}: {one.name}{where}{f' = {one.default!r}' if plain else default}"


def methods(name, kind):
    for word, value in vars(kind).items():
        if not word.startswith("_") and (inspect.isfunction(value) or isinstance(value, classmethod | property)):
            yield from arguments(f"{name}.{word}", getattr(kind, word))


def surface():
    for name in DOCUMENTED:
        yield from arguments(name, REFERENCE["find"](name))
    yield from methods("Result", fs.Result)
    for name in plugin.__all__:
        thing = getattr(plugin, name)
        own = getattr(thing, "__module__", "").startswith("femstring")
        yield from arguments(f"plugin.{name}", thing if own else None)
        yield from methods(f"plugin.{name}", thing) if own and isinstance(thing, type) else ()
    for name, command in typer.main.get_command(app).commands.items():
        yield f"femstring {name}"
        yield from (f"femstring {name} {flag}" for option in command.params for flag in option.opts)


def recorded():
    return RECORD.read_text("utf-8").splitlines()


def test_nothing_released_is_gone_or_changed():
    offered = set(surface())
    now_optional = {line.partition(" = ")[0] + " required" for line in offered}
    assert [line for line in recorded() if line not in offered | now_optional] == []


def test_nothing_is_public_by_accident():
    assert sorted(set(surface()).difference(recorded())) == []
    assert {name for name in DOCUMENTED if "." not in name} | {"Result"} == set(fs.__all__)


def test_the_reference_is_up_to_date():
    assert REFERENCE["PAGE"].read_text("utf-8") == REFERENCE["page"]()


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in dict.fromkeys([*recorded(), *surface()])), "utf-8")
