"""Compiling the functions of a game for the sake of their callers alone.

numba optimises and assembles each function together with all that it calls, so a game that is
written as many small functions is assembled many times over. Only the outermost is ever run.
"""

# pyright: reportAttributeAccessIssue=false
from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler, registry, types

_environments: dict[str, Any] = {}


class _Fragment(codegen.JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, env: Any) -> None:
        _environments[name] = env  # there is no machine code to tell yet


def machine() -> Any:
    return registry.cpu_target.target_context.codegen()


def connect_environments() -> None:
    """Once the outermost is assembled. A `print` without its environment keeps the GIL for ever."""
    for name, env in _environments.items():
        if machine()._engine.get_global_value_address(name):
            machine().set_env(name, env)


class Inner(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Fragment(self.state.targetctx.codegen(), "fragment")


class _Loop(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Once, not twice. A game's loops are a few entries long, so unrolling only slows them."""
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class Outer(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Loop(machine(), "loop")
        self.state.library.enable_object_caching()


def once_per_type(function: Any) -> Any:
    """Or numba would compile it again for each constant that a caller passes."""
    resolve = function.get_call_template
    function.get_call_template = lambda args, kws: resolve(tuple(map(types.unliteral, args)), kws)
    return function
