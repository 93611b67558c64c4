"""Numba's compiler, arranged so that it does nothing twice."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import CodeType
from typing import ClassVar

from numba import types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.typed_passes import IRLegalization, NativeLowering, NopythonRewrites
from numba.core.typing import Context, Signature
from numba.core.untyped_passes import InlineClosureLikes

from femstring.core.jit.fingerprint import is_own
from femstring.core.jit.linking import EntryLibrary, HelperLibrary, KernelLibrary
from femstring.core.jit.lowering import NUMBERS, ShortLowering, direct_signature


class _Typing:
    """Numba's typing, with a memory. It would work out the type of each ``a + b`` afresh, several times over."""

    _answers: ClassVar[dict[Hashable, Signature]] = {}

    def __init__(self, context: Context, *, allocates: bool) -> None:
        self._context = context
        self._allocates = allocates

    def __getattr__(self, name: str) -> object:
        return getattr(self._context, name)

    def resolve_function_type(
        self, function: types.Type | str, arguments: Sequence[types.Type], keywords: Mapping[str, types.Type]
    ) -> Signature | None:
        if keywords or not isinstance(function, types.Function | str):
            return self._context.resolve_function_type(function, arguments, keywords)
        arguments = _without_constants(function, arguments)
        question = (function, *arguments)
        known = self._answers.get(question) or direct_signature(function, arguments, allocates=self._allocates)
        if known:
            return known
        signature = self._context.resolve_function_type(function, arguments, keywords)
        if signature and not _is_compiled_for_caller(function, signature):
            self._answers[question] = signature
        return signature

    def resolve_setitem(self, target: types.Type, index: types.Type, value: types.Type) -> Signature | None:
        setitem = self._context.resolve_value_type(operator.setitem)
        return self.resolve_function_type(setitem, (target, index, value), {})


def _without_constants(function: types.Function | str, arguments: Sequence[types.Type]) -> Sequence[types.Type]:
    """Numba gives each constant a type of its own, which makes no difference to arithmetic or to an array's index."""
    is_operator = getattr(getattr(function, "typing_key", None), "__module__", None) == operator.add.__module__
    if is_operator and all(isinstance(argument, (*NUMBERS, types.Array)) for argument in arguments):
        return tuple(map(types.unliteral, arguments))
    return arguments


def _is_compiled_for_caller(function: types.Function | str, signature: Signature) -> bool:
    """Whether the call is of an overload, which takes on the options of each function that calls it."""
    return not isinstance(function, str) and function.get_impl_key(signature) is not function.typing_key


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "femstring_lowering"
    lowering_class = ShortLowering


class EntryCompiler(CompilerBase):  # type: ignore[misc]
    """For a function that Python calls."""

    library: ClassVar[type[EntryLibrary | HelperLibrary]] = EntryLibrary

    def define_pipelines(self) -> list[PassManager]:
        state = self.state
        state.typingctx = _Typing(state.typingctx, allocates=state.flags.nrt)
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()

        needless = _needless_passes(state.func_id.func, allocates=state.flags.nrt)
        passes = PassManager("nopython")
        for one, purpose in DefaultPassBuilder.define_nopython_pipeline(state).passes:
            if one not in needless:
                passes.add_pass(_Lowering if one is NativeLowering else one, purpose)
        passes.finalize()
        return [passes]


class KernelCompiler(EntryCompiler):
    """For a function that is called by its address. Its arrays never overlap, so entries may stay in registers."""

    library = KernelLibrary

    def define_pipelines(self) -> list[PassManager]:
        self.state.flags.noalias = True
        return super().define_pipelines()


class HelperCompiler(EntryCompiler):
    """For a function that only compiled code calls."""

    library = HelperLibrary


def _needless_passes(function: Callable[..., object], *, allocates: bool) -> list[type]:
    """Ours are plain loops, with no inner functions to write out and no expressions of arrays to fuse."""
    if not is_own(function) or any(isinstance(constant, CodeType) for constant in function.__code__.co_consts):
        return []
    freeing = [] if allocates else [IRLegalization]  # It finds where each variable is last used.
    return [InlineClosureLikes, NopythonRewrites, *freeing]
