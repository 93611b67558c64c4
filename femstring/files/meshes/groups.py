"""What the user says each named group of a mesh is."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from femstring.core.description.arguments import Spec, Unfit, checked, choice, to_list, to_pair
from femstring.core.description.parts import Member, Part, Way
from femstring.core.errors import ModelError
from femstring.files.catalogue import Maker, look_up, maker_of, makers, nearest_key

PLANES = ("xy", "xz", "yz")


@dataclass(frozen=True)
class Recipe:
    """Makes parts of class ``kind`` in the group ``group``. ``options`` are the keys that are not its arguments."""

    group: str
    kind: type[Part]
    arguments: dict[str, Any]
    options: dict[str, Any]

    @property
    def role(self) -> str:
        return role_of(self.kind)

    def fault(self, cause: str) -> ModelError:
        return ModelError(f"Group {self.group!r}: {cause}", argument=self.group)


def role_of(kind: type[Part]) -> str:
    """ "member", "route", "joint" (Hinge or Weld), "point" (it acts at nodes), "line" (on members), or "none"."""
    if issubclass(kind, Way):
        return "member" if issubclass(kind, Member) else "route"
    if kind.__name__ in ("Hinge", "Weld"):
        return "joint"
    first = next((spec for name, spec in kind.specs.items() if name != "name"), Spec("other", str))
    return {"point": "point", "part": "line"}.get(first.kind, "none")


def placed_arguments(kind: type[Part]) -> list[str]:
    """The arguments that come from the mesh."""
    names = [name for name in kind.specs if name != "name"]
    if role_of(kind) in ("point", "joint"):
        return [name for name in names if kind.specs[name].kind == "point" and name not in kind.defaults]
    return ["start", "end"] if role_of(kind) == "member" else names[:1]


def _places(value: Any) -> list[tuple[float, float]]:
    return [to_pair(item, "m") for item in to_list(value, "a list of places, such as [(0, 0), (20, 0)]")]


_AT = {"at": Spec("points", _places, "m")}
_OPTIONS = {
    "member": {"joint": choice("weld", "hinge").metadata["spec"]},
    "route": {"groups": Spec("text", lambda value: [str(item) for item in to_list(value, "a list of groups")])},
    "point": _AT,
    "joint": _AT,
    "line": {},
}


def group_maker(maker: Maker) -> Maker:
    """The keys that a group of this type takes."""
    if role_of(maker.makes) == "none":
        raise Unfit(f"can't be a {maker.name}, which has no place on a mesh. Give a member, a support or a load")
    placed = [*placed_arguments(maker.makes), "name"]
    specs = {name: spec for name, spec in maker.specs.items() if name not in placed} | _OPTIONS[role_of(maker.makes)]
    return dataclasses.replace(maker, specs=specs, required=tuple(name for name in maker.required if name in specs))


def recipes(groups: Any) -> list[Recipe]:
    if not isinstance(groups, Mapping) or not groups:
        example = '{"deck": {"type": "Beam", "EI": 8e9, "mass_per_length": 2300}, "ends": "Pin"}'
        raise ModelError(f"read_mesh: groups must say what each group is, as in {example}.", argument="groups")
    known = {name: maker for name, maker in makers().items() if issubclass(maker.makes, Part)}
    listed = [(name, given if isinstance(given, list | tuple) else [given]) for name, given in groups.items()]
    try:
        return [_recipe(str(group := name), given, known) for name, several in listed for given in several]
    except Unfit as fault:
        raise ModelError(f"Group {group!r}: its type {str(fault).rstrip('.')}.", argument=str(group)) from None


def _recipe(group: str, given: Any, known: Mapping[str, Maker]) -> Recipe:
    table = dict(given) if isinstance(given, Mapping) else {"type": given}
    kind = table.pop("type", None)
    if kind is None:
        raise Unfit('is missing. Add one, such as "type": "Beam"')
    is_class = isinstance(kind, type) and issubclass(kind, Part)
    maker = group_maker(maker_of(kind) if is_class else look_up(kind, known))
    extra = _OPTIONS[role_of(maker.makes)]
    options = {
        name: checked(f"Group {group!r}", name, extra[name].convert, table[name]) for name in extra if name in table
    }
    recipe = Recipe(group, maker.makes, {name: table[name] for name in table if name not in extra}, options)
    for name in table.keys() - maker.specs.keys():
        raise recipe.fault(f"{maker.name} takes no {name!r} here. {nearest_key(str(name), maker.specs, table)}")
    for name in set(maker.required) - table.keys():
        raise recipe.fault(f"{maker.name} needs {name}. Add it.")
    return recipe
