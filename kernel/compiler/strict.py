"""Compiler passes that keep a rule, and a game, to what their Python means.

Where Python raises (`math.log(0.0)`, `0.0 ** -1`), numba carries on with infinity or NaN, which a
`min` or `max` then hides. After `Strict` the compiled rule raises instead, and the kernel puts
the same question to the Python one.
"""

# pyright: reportAttributeAccessIssue=false, reportPrivateImportUsage=false
import math
import operator
from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, errors, ir, untyped_passes
from numba.extending import overload, register_jitable

from ..structs import NO_FLOATS
from .fragments import Inner


def _check(value: Any) -> None:
    """Raise if the value is a float that is not finite."""


@overload(_check, jit_options={"forceinline": True})
def _check_by_type(value):  # noqa: ANN001, ANN202 (numba wants the two signatures alike)
    def check(value):  # noqa: ANN001, ANN202
        if not math.isfinite(value):
            raise FloatingPointError

    return check if isinstance(value, types.Float) else lambda value: None


@register_jitable(forceinline=True)
def _power(base: float, exponent: float) -> float:
    """In floats, because numba makes 0 of an integer to a negative power."""
    if exponent == 0 or exponent == 1:  # λ usually is, and `pow` takes a fifth of a game
        return float(base) if exponent else 1.0
    result = math.pow(float(base), float(exponent))
    _check(result)
    return result


def _check_power(base: Any, exponent: Any) -> None:
    """Raise where numba would make 0 of an integer to a negative power."""


@overload(_check_power, jit_options={"forceinline": True})
def _check_power_by_type(base, exponent):  # noqa: ANN001, ANN202
    def check(base, exponent):  # noqa: ANN001, ANN202
        if exponent < 0:
            raise ValueError("compiled, an integer has no negative power: write 2.0 ** -n")

    whole = isinstance(base, types.Integer) and isinstance(exponent, types.Integer)
    return check if whole else lambda base, exponent: None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Doubt(compiler_machinery.FunctionPass):
    _name = "whorf_doubt"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:  # pyright: ignore[reportIncompatibleMethodOverride]
        is_rule = isinstance(state.pipeline, Strict)
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                value: Any = statement.value if isinstance(statement, ir.Assign) else None
                kind = value.op if isinstance(value, ir.Expr) else None
                if kind in ("binop", "inplace_binop") and value.fn in (operator.pow, operator.ipow):
                    if is_rule:
                        statement.value = _call(block, _power, value.lhs, value.rhs)
                    else:  # a game needs integers to stay integers
                        _assign(block, _call(block, _check_power, value.lhs, value.rhs))
                block.append(statement)
                if kind == "call" and is_rule:
                    _assign(block, _call(block, _check, statement.target))
        return True


def _call(block: Any, function: Any, *arguments: Any) -> Any:
    loc = arguments[0].loc
    return ir.Expr.call(
        _assign(block, ir.Global(function.__name__, function, loc)), [*arguments], (), loc
    )


def _assign(block: Any, value: Any) -> Any:
    variable = block.scope.redefine("$strict", value.loc)
    block.append(ir.Assign(value, variable, value.loc))
    return variable


class _Doubting(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Doubt, untyped_passes.TranslateByteCode)
        passes.finalize()
        return [passes]


class Strict(_Doubting):
    """For a rule."""


class Exact(_Doubting, Inner):
    """For a game. numba would cut a float to fit an integer field, where a `Struct` refuses."""

    def compile_extra(self, func: Any) -> Any:
        compiled, state = super().compile_extra(func), self.state
        for block in state.func_ir.blocks.values():
            for each in block.find_insts(ir.SetAttr):
                given, field = state.typemap[each.value.name], state.calltypes[each].args[1]
                if isinstance(given, types.Float) and not isinstance(field, types.Float):
                    raise errors.TypingError(f"{each.attr} {NO_FLOATS}", loc=each.loc)
        return compiled
