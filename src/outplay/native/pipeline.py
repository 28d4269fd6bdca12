"""The passes that Numba runs on a kernel."""

from typing import Any

from numba.core import compiler, ir, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass

from outplay.native.lowering import unsigned_index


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


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignIndices(FunctionPass):  # type: ignore[misc]
    """Kernels use no negative indices, so each access can do without Numba's test for one."""

    _name = "outplay_unsign_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            body = []
            for statement in block.body:
                access = statement.value if isinstance(statement, ir.Assign) else statement
                if isinstance(access, ir.SetItem) or getattr(access, "op", None) == "getitem":
                    place = statement.loc
                    function, index = block.scope.make_temp(place), block.scope.make_temp(place)
                    body.append(ir.Assign(ir.Global("unsigned_index", unsigned_index, place), function, place))
                    body.append(ir.Assign(ir.Expr.call(function, [access.index], (), place), index, place))
                    access.index = index
                body.append(statement)
            block.body = body
        return True


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    _FoldNumbers,
    _UnsignIndices,
    typed_passes.NopythonTypeInference,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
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
