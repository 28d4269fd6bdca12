"""The methods of lists, tuples and deques, and `heapq`."""

import heapq
from collections import deque
from collections.abc import Iterator
from typing import Any

from outplay.engine.compiler import lists, operators, subscripts
from outplay.engine.compiler.library.basics import require_exact
from outplay.engine.compiler.library.registry import emits, helper, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import Const, Tuple, Value


@emits(list.append, deque.append)
def _append(t: Trace, items: Value, item: Value) -> None:
    lists.append(t, subscripts.changeable(t, items), operators.settle(t, item))


@emits()
def _truncate(t: Trace, items: Value, length: Value) -> None:
    lists.truncate(t, subscripts.changeable(t, items), length)


@emits()
def _drop_first(t: Trace, items: Value) -> None:
    lists.drop_first(t, subscripts.changeable(t, items))


@emits(deque)
def _deque(t: Trace, iterable: Value = Tuple(())) -> Value:  # noqa: B008
    return lists.collect(t, iterable, deque)


emits(list.copy)(lambda t, items: lists.collect(t, items))
emits(deque.copy)(lambda t, items: lists.collect(t, items, deque))
emits(list.clear, deque.clear)(lambda t, items: _truncate(t, items, Const(0)))


@replaces(list.extend, deque.extend)
def _extend(items: list[Any], more: Any) -> None:
    for item in list(more):
        items.append(item)


@replaces(list.pop, deque.pop)
def _pop(items: list[Any], index: int = -1) -> Any:
    item = items[index]
    if index == 0:
        _drop_first(items)
        return item
    if index != -1:
        for position in range(index % len(items), len(items) - 1):
            items[position] = items[position + 1]
    _truncate(items, len(items) - 1)
    return item


@replaces(list.insert, deque.insert)
def _insert(items: list[Any], index: int, item: Any) -> None:
    index = max(index + len(items), 0) if index < 0 else min(index, len(items))
    items.append(item)
    for position in range(len(items) - 1, index, -1):
        items[position] = items[position - 1]
    items[index] = item


replaces(deque.popleft)(lambda items: _pop(items, 0))
replaces(deque.appendleft)(lambda items, item: _insert(items, 0, item))


@replaces(list.remove, deque.remove)
def _remove(items: list[Any], item: Any) -> None:
    _pop(items, _index(items, item))


@replaces(list.index, tuple.index, deque.index, fused=True)
def _index(items: Any, wanted: Any, start: int = 0) -> int:
    for position, item in enumerate(items):
        if position >= (start if start >= 0 else start + len(items)) and item == wanted:
            return position
    raise ValueError("the item is not there")


@replaces(list.count, tuple.count, deque.count, fused=True)
def _count(items: Any, wanted: Any) -> int:
    return sum(1 for item in items if item == wanted)


@replaces(list.reverse, deque.reverse)
def _reverse(items: list[Any]) -> None:
    for position in range(len(items) // 2):
        items[position], items[-1 - position] = items[-1 - position], items[position]


@helper
@replaces(fused=True, unordered=True)
def contains(items: Any, wanted: Any) -> bool:
    for item in items:
        if item == wanted:
            return True
    return False


@helper
def range_contains(span: range, x: int) -> bool:
    inside = span.start <= x < span.stop if span.step > 0 else span.stop < x <= span.start
    return bool(inside and (span.step == 1 or (x - span.start) % span.step == 0))


@helper
@replaces(fused=True)
def compare(op: Any, left: Any, right: Any) -> bool:
    for a, b in zip(left, right, strict=False):
        if a != b:
            return bool(op(0, 1) if op(0, 1) == op(1, 0) else op(a, b))
    return bool(op(len(left), len(right)))


@helper
def chain(*parts: Any) -> Iterator[Any]:
    for part in parts:
        yield from part


@helper
def assign_slice(items: list[Any], span: range, values: list[Any]) -> None:
    require_exact(len(span) == len(values), "this slice assignment changes a list's length. Build a new list with +")
    for position, value in zip(span, values, strict=False):
        items[position] = value


@helper
def delete_slice(items: list[Any], span: range) -> None:
    kept = 0
    for position in range(len(items)):
        if position not in span:
            items[kept] = items[position]
            kept += 1
    _truncate(items, kept)


def sorted_order(keys: Any, reverse: bool = False) -> list[int]:
    """The positions that would sort `keys`, with equal keys left in order. Shell's sort, which is little code."""
    order = list(range(len(keys)))
    gap = 1
    while gap < len(order) // 9:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(order)):
            moving, place = order[end], end
            while place >= gap and _precedes(keys, moving, order[place - gap], reverse):
                order[place] = order[place - gap]
                place -= gap
            order[place] = moving
        gap //= 3
    return order


def _precedes(keys: Any, first: int, second: int, reverse: bool) -> bool:
    a, b = (keys[second], keys[first]) if reverse else (keys[first], keys[second])
    return bool(first < second if a == b else a < b)


@replaces(heapq.heappush)
def _heap_push(heap: list[Any], item: Any) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1, item)


@replaces(heapq.heappop)
def _heap_pop(heap: list[Any]) -> Any:
    """Leaves the list just as `heapq` does: the hole sinks to the bottom, and the last item rises from there."""
    least, last = heap[0], heap.pop()
    if heap:
        hole = 0
        while (child := 2 * hole + 1) < len(heap):
            child += child + 1 < len(heap) and not heap[child] < heap[child + 1]
            heap[hole], hole = heap[child], child
        _rise(heap, hole, last)
    return least


def _rise(heap: list[Any], hole: int, item: Any) -> None:
    while hole and item < heap[(hole - 1) // 2]:
        heap[hole], hole = heap[(hole - 1) // 2], (hole - 1) // 2
    heap[hole] = item
