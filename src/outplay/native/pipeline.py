"""The passes that Numba runs on a kernel."""

from typing import Any

from numba.core import compiler, ir, transforms, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass

from outplay.native.emitting import Lower


@register_pass(mutates_CFG=False, analysis_only=False)
class _FoldNumbers(FunctionPass):  # type: ignore[misc]
    """Write global numbers as constants. Numba would lock a variable that is given one to that very value."""

    _name = "outplay_fold_numbers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if isinstance(assignment.value, ir.Global) and isinstance(assignment.value.value, int | float):
                    assignment.value = ir.Const(assignment.value.value, assignment.loc)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name, lowering_class = "outplay_lowering", Lower

    def __init__(self) -> None:
        super().__init__()


@register_pass(mutates_CFG=True, analysis_only=False)
class _JoinBackEdges(FunctionPass):  # type: ignore[misc]
    """Numba's tidying of loops, without its search for where variables die, which only reference counts need."""

    _name = "outplay_join_back_edges"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_ir.blocks = transforms.canonicalize_cfg(state.func_ir.blocks)
        return True


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    _JoinBackEdges,
    _FoldNumbers,
    typed_passes.NopythonTypeInference,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Only the passes that scalar code needs. Each variable of a kernel therefore keeps one type."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("outplay")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]
