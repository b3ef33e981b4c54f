"""Structs and function pointers in machine code. All of whorf's pointer arithmetic is here."""

# pyright: reportAttributeAccessIssue=false, reportPrivateImportUsage=false, reportCallIssue=false
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array

from ..structs import Array, Layout, Numbers
from .linking import digest

_WORD, _POINTER = ir.IntType(64), ir.IntType(8).as_pointer()
_SCALARS = {"?": types.boolean, "q": types.int64, "d": types.float64}


class StructType(types.Type):
    def __init__(self, members: dict[str, tuple[int, Any]]) -> None:
        self.members = members
        described = [
            (name, offset, kind.dispatcher.__qualname__ if _is_function(kind) else kind.name)
            for name, (offset, kind) in members.items()
        ]
        super().__init__(f"Struct_{digest(described)}")


register_model(StructType)(models.OpaqueModel)


def type_of(kind: Any, link: Callable[[Any], Any]) -> Any:
    """The numba type of a struct's field. `link` compiles a function."""
    if isinstance(kind, Layout):
        return StructType(
            {name: (offset, type_of(each, link)) for name, offset, each in kind.fields}
        )
    if isinstance(kind, Array):
        held = kind.element
        element = type_of(held, link) if isinstance(held, Layout) else numba.from_dtype(held)
        return types.Array(element, kind.ndim, "C")
    if isinstance(kind, Numbers):
        return types.UniTuple(_SCALARS[kind.code], kind.length)
    if kind is str:
        return types.unicode_type
    return _SCALARS[kind] if isinstance(kind, str) else numba.typeof(link(kind))


def _is_function(kind: Any) -> bool:
    return isinstance(kind, types.Dispatcher)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.members[name][1] if name in struct.members else None


def _slot(builder: Any, base: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(base, [_WORD(offset)], inbounds=True), kind.as_pointer())


def _fixed(builder: Any, base: Any, offset: int, kind: Any) -> Any:
    """Load a pointer or a size. Only Python changes these, so they need not be read again."""
    value = builder.load(_slot(builder, base, offset, kind))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, struct: StructType, base: Any, name: str) -> Any:
    offset, kind = struct.members[name]
    if _is_function(kind):  # the type says which function, so the call is a direct one
        return context.get_dummy_value()
    if isinstance(kind, StructType):
        return _fixed(builder, base, offset, _POINTER)
    if not isinstance(kind, types.Array | types.UnicodeType):
        place = _slot(builder, base, offset, context.get_data_type(kind))
        return context.unpack_value(builder, kind, place)
    # Python owns the memory, so `meminfo` stays null and numba counts no references to it.
    value = cgutils.create_struct_proxy(kind)(context, builder)
    data = _fixed(builder, base, offset, value.data.type)
    sizes = range(offset + 8, offset + 8 + 8 * getattr(kind, "ndim", 1), 8)
    shape = [_fixed(builder, base, at, _WORD) for at in sizes]
    if isinstance(kind, types.UnicodeType):
        value.data, value.length, value.hash = data, shape[0], _WORD(-1)
        value.kind = ir.IntType(32)(4)  # bytes to a letter
        return value._getvalue()
    value = context.make_array(kind)(context, builder)
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    populate_array(value, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return value._getvalue()


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    offset, kind = signature.args[0].members[name]
    if kind not in _SCALARS.values():
        raise numba.TypingError(f"only a number can be assigned to, and {name} is not one")
    place = _slot(builder, arguments[0], offset, context.get_data_type(kind))
    context.pack_value(
        builder, kind, context.cast(builder, arguments[1], signature.args[1], kind), place
    )


def cast_to(struct: StructType) -> Any:
    """A compiled function from an address to the struct that is there."""

    @intrinsic
    def cast(_typing: Any, address: Any) -> Any:
        return struct(types.int64), lambda _, builder, __, at: builder.inttoptr(at[0], _POINTER)

    return cast


@intrinsic
def call(_typing: Any, code: Any, first: Any, second: Any) -> Any:
    """The compiled form of `calls.call`."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [_WORD, _WORD]).as_pointer()
        return builder.call(builder.inttoptr(arguments[0], kind), arguments[1:])

    return types.float64(types.int64, types.int64, types.int64), generate


@intrinsic
def part_of(_typing: Any, array: Any, start: Any, length: Any) -> Any:
    """The compiled form of `structs.part_of`, for a struct's array, which has no `meminfo`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        part, data = (
            context.make_array(array)(context, builder),
            builder.gep(whole.data, [arguments[1]]),
        )
        populate_array(part, data, [arguments[2]], whole.strides, whole.itemsize, meminfo=None)
        return part._getvalue()

    return array(array, types.int64, types.int64), generate
