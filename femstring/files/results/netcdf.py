"""A result as labelled arrays: an `xarray.Dataset`, or a NetCDF-4 file with the same layout."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from femstring.core.arrays import Array
from femstring.files.atomic import atomic
from femstring.files.results.archive import COLUMN_UNITS, Archive, check_format
from femstring.files.results.fields import QUANTITIES, Field
from femstring.files.results.series import VECTORS, Series, unit_of

Variable: TypeAlias = tuple[tuple[str, ...], Array, dict[str, str]]

_PLAIN = ("femstring_format", "femstring_version", "analysis", "model")
_HDF5 = threading.Lock()  # The library is not safe in threads.


def _variables(archive: Archive) -> dict[str, Variable]:
    axis = archive.about["axis"]
    first = (axis,) if axis else ()
    found: dict[str, Variable] = {}

    def put(name: str, dimensions: tuple[str, ...], values: Array, unit: str) -> None:
        found[name] = ((*first, *dimensions), values if axis else values[0], {"units": unit})

    def dimension(usual: str, own: str, labels: list[str]) -> str:
        name = usual if usual not in found or found[usual][1].tolist() == labels else own
        found[name] = ((name,), np.array(labels, dtype=object), {})
        return name

    for name, values in archive.columns.items():
        put(name, (), values, COLUMN_UNITS[name])
    dimension("component", "", ["x", "y"])
    for quantity in dict.fromkeys(one.quantity for one in archive.series):
        some, is_vector = [one for one in archive.series if one.quantity == quantity], quantity in VECTORS
        labels = [f"{one.place} {word}".strip() for one in some for word in ([""] if is_vector else one.components)]
        own = f"{quantity}_of"
        rows = dimension("point" if quantity in VECTORS[:4] else own, own, labels)
        blocks = [one.values[:, None] if is_vector else one.values.reshape(len(one.values), -1) for one in some]
        put(quantity, (rows, *["component"] * is_vector), np.concatenate(blocks, axis=1), unit_of(quantity, axis))
    for quantity in QUANTITIES:
        if fields := [field for field in archive.fields if quantity in field.values]:
            suffix = "" if len(fields) == len(archive.fields) else f"_{quantity}"
            along = (f"place{suffix}",)
            found[f"member{suffix}"] = (along, np.array([f.label for f in fields for _ in f.s], dtype=object), {})
            found[f"s{suffix}"] = (along, np.concatenate([field.s for field in fields]), {"units": "m"})
            values = np.concatenate([field.values[quantity] for field in fields], axis=1)
            put(f"{quantity}_along", (*along, *["component"] * (values.ndim - 2)), values, unit_of(quantity, axis))
            found[f"{quantity}_along"][2]["coordinates"] = f"member{suffix} s{suffix}"
    for key in ("time", "kind", "part", "impulse") if archive.about["events"] else ():
        unit = {"time": "s", "impulse": "N*s"}.get(key)
        values = np.array([event[key] for event in archive.about["events"]], dtype=float if unit else object)
        found[f"event_{key}"] = (("event",), values, {"units": unit} if unit else {})
    return found


def _attributes(about: Mapping[str, Any]) -> dict[str, Any]:
    contents = json.dumps({key: value for key, value in about.items() if key not in _PLAIN})
    return {key: about[key] for key in _PLAIN} | {"femstring_contents": contents}


def dataset_of(archive: Archive) -> Any:
    import xarray

    variables = _variables(archive)
    labels = {name for _, _, attributes in variables.values() for name in attributes.pop("coordinates", "").split()}
    dataset = xarray.Dataset(variables, attrs=_attributes(archive.about))
    return dataset.set_coords([*labels, *["time"] * ("time" in variables)])


def write_netcdf(archive: Archive, path: Path) -> None:
    write_variables(_variables(archive), _attributes(archive.about), path)


def write_variables(variables: Mapping[str, Variable], attributes: Mapping[str, Any], path: Path) -> None:
    """NetCDF has no complex numbers, so those get a last dimension, ``complex``: the real and the imaginary part.

    The file is made in memory, since the library copes badly with a full disk and with accents in a path.
    """
    import netCDF4

    with _HDF5:
        file = netCDF4.Dataset("result", "w", memory=1024)
        try:
            file.setncatts(dict(attributes))
            for name, (dimensions, given, own) in variables.items():
                values = np.asarray(given)
                if np.iscomplexobj(values):
                    dimensions, values = (*dimensions, "complex"), np.stack([values.real, values.imag], axis=-1)
                for dimension, size in zip(dimensions, values.shape, strict=True):
                    if dimension not in file.dimensions:
                        file.createDimension(dimension, size)
                values = values.astype({"U": object, "b": np.int8}.get(values.dtype.kind, values.dtype), copy=False)
                kind: Any = str if values.dtype == object else values.dtype
                variable = file.createVariable(name, kind, dimensions, fletcher32=kind is not str and values.ndim > 0)
                variable[...] = values if values.ndim else values.item()
                variable.setncatts(own)
        finally:
            content = file.close()
    with atomic(path) as draft:
        draft.write_bytes(content)


def read_netcdf(data: bytes, name: object) -> Archive:
    import netCDF4

    with _HDF5, netCDF4.Dataset("result", memory=data) as file:
        file.set_auto_mask(False)
        about = {key: file.getncattr(key) for key in _PLAIN if key in file.ncattrs()}
        check_format(about, name)
        about |= json.loads(file.getncattr("femstring_contents"))
        arrays = {}
        for key, variable in file.variables.items():
            values = np.asarray(variable[...])
            arrays[key] = values[..., 0] + 1j * values[..., 1] if "complex" in variable.dimensions else values

    def get(key: str) -> Array:
        return arrays[key] if about["axis"] else arrays[key][None]

    series, taken = [], dict.fromkeys(arrays, 0)
    for label, quantity, side, shape in about["series"]:
        start, is_runs = taken[quantity], bool(shape) and quantity not in VECTORS
        taken[quantity] += shape[0] if is_runs else 1
        series.append(
            Series(label, quantity, side, get(quantity)[:, slice(start, taken[quantity]) if is_runs else start])
        )
    fields: dict[str, Field] = {}
    for quantity in (quantity for quantity in QUANTITIES if f"{quantity}_along" in arrays):
        suffix = f"_{quantity}" * (f"s_{quantity}" in arrays)
        for label in dict.fromkeys(arrays[f"member{suffix}"].tolist()):
            chosen = arrays[f"member{suffix}"] == label
            field = fields.setdefault(label, Field(label, arrays[f"s{suffix}"][chosen], {}))
            field.values[quantity] = get(f"{quantity}_along")[:, chosen]
    return Archive(about, {key: get(key) for key in COLUMN_UNITS if key in arrays}, series, list(fields.values()))
