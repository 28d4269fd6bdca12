"""Numba's lowering of a typed function to LLVM, without the work that kernels do not need.

Numba passes nearly every value through memory, for its debugger and its reference counts, and looks each operation up
afresh. Writing that code takes longer than the rest of compiling, and LLVM then has to take it all out again.
"""

import collections
from typing import Any

from numba import types
from numba.core import analysis, cgutils, ir, lowering

from outplay.native.lowering import ARRAY_DATA, ARRAY_SHAPE

_implementations: dict[Any, Any] = {}


class Lower(lowering.Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """These need no memory: each is assigned once, and either at the start or in the only block that uses it."""
        blocks = self.func_ir.blocks
        assigned = {label: [each.target.name for each in blocks[label].find_insts(ir.Assign)] for label in blocks}
        counts = collections.Counter(name for names in assigned.values() for name in names)
        shared = set().union(*analysis.compute_use_defs(blocks).usemap.values()) - set(assigned[self.firstblk])
        self._singly_assigned_vars = {name for name, count in counts.items() if count == 1} - shared
        self._blk_local_varmap: dict[str, Any] = {}

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            if isinstance(statement, ir.Assign):
                name = statement.target.name
                self.storevar(self.lower_assign(self.typeof(name), statement), name)
            else:
                self.lower_inst(statement)

    def storevar(self, value: Any, name: str) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def alloca(self, name: str, kind: Any) -> Any:
        return cgutils.alloca_once(self.builder, self.context.get_value_type(kind), name=name)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        owner = self.typeof(expression.value.name) if expression.op == "getattr" else None
        if not isinstance(owner, types.Record) or not isinstance(owner.typeof(expression.attr), types.NestedArray):
            return super().lower_expr(result, expression)
        # All that describes an array in a struct is constant, but its address.
        builder, array, offset = self.builder, owner.typeof(expression.attr), owner.offset(expression.attr)
        item = self.context.get_data_type(array.dtype)
        data = cgutils.get_record_member(builder, self.loadvar(expression.value.name), offset, item)
        sizes = [None, None, array.nitems, array.size, None, array.shape, array.strides]
        described = builder.insert_value(self.context.get_value_type(array)(sizes), data, ARRAY_DATA)
        return self.context.cast(builder, described, array, result)

    def lower_binop(self, result: Any, expression: Any, operator: Any) -> Any:
        signature, typing = self.fndesc.calltypes[expression], self.context.typing_context
        if (key := (operator, signature.args)) not in _implementations:
            function = typing.resolve_value_type(operator)
            exact = function.get_call_type(typing, signature.args, {})
            _implementations[key] = self.context.get_function(function, exact)
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args, strict=True))
        value = _implementations[key](self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        kind = signature.args[0]
        if not isinstance(kind, types.Array) or isinstance(signature.return_type, types.Array):
            return super().lower_getitem(result, expression, array, index, signature)
        value = self.context.unpack_value(self.builder, kind.dtype, self._item(array, index), _alignment(kind))
        return self.context.cast(self.builder, value, kind.dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        kind = signature.args[0]
        stored = self._cast_var(value, kind.dtype)
        self.context.pack_value(self.builder, kind.dtype, stored, self._item(array, index), _alignment(kind))

    def _item(self, array: Any, index: Any) -> Any:
        """Its address. A kernel's arrays are contiguous, and it uses no negative indices."""
        builder, described, axes = self.builder, self.loadvar(array.name), self.typeof(array.name).ndim
        if axes == 1:
            place = self._cast_var(index, types.int64)
        else:
            indices = self._cast_var(index, types.UniTuple(types.int64, axes))
            place = builder.extract_value(indices, 0)
            for axis in range(1, axes):
                length = builder.extract_value(described, [ARRAY_SHAPE, axis])
                place = builder.add(builder.mul(place, length), builder.extract_value(indices, axis))
        return builder.gep(builder.extract_value(described, ARRAY_DATA), [place])


def _alignment(array: Any) -> int | None:
    return None if array.aligned else 1
