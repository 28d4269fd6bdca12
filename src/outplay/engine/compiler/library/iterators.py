"""Built-in functions on iterables."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

from outplay.engine.compiler import arrays, calls, iteration, lists, operators, scalars
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.library.sequences import chain, sorted_order
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import FALSE, ONE, ZERO, Const, Indexed, Stream, Tuple, Value

_ABSENT: Any = object()


@emits(list)
def _list(t: Trace, iterable: Value = Tuple(())) -> Value:  # noqa: B008
    return lists.collect(t, iterable)


@emits(tuple)
def _tuple(t: Trace, iterable: Value) -> Value:
    source = iteration.iterator(t, iterable)
    items = iteration.fixed_items(t, source)
    return lists.collect(t, source, tuple) if items is None else Tuple(tuple(items))


@emits(enumerate)
def _enumerate(t: Trace, iterable: Value, start: Value = ZERO) -> Value:
    source = iteration.iterator(t, iterable)
    if isinstance(source, Stream):
        return calls.call(t, Const(_numbered), source, start)
    number = functools.partial(scalars.calculate, t, operator.add, scalars.as_index(t, start))
    return Indexed(source.length, lambda i: Tuple((number(i), source.item(i))), source.unrolled)


def _numbered(items: Any, position: int) -> Iterator[Any]:
    for item in items:
        yield position, item
        position += 1


@emits(zip)
def _zip(t: Trace, *iterables: Value, strict: Value = FALSE) -> Value:
    found = [iteration.iterator(t, iterable) for iterable in iterables]
    unrolled = all(isinstance(source, Indexed) and isinstance(source.length(), Const) for source in found)
    unrolled &= any(isinstance(source, Indexed) and source.unrolled for source in found)
    sources = [s if unrolled and isinstance(s, Indexed) else iteration.indexed(t, s) for s in found]
    for source in sources[1:] if arrays.static(strict) else ():
        t.require(
            scalars.compare(t, operator.eq, source.length(), sources[0].length()), "ValueError: zip's lengths differ"
        )

    def shortest() -> Value:
        return functools.reduce(functools.partial(scalars.extreme, t, min), [s.length() for s in sources] or [ZERO])

    return Indexed(shortest, lambda i: Tuple(tuple(source.item(i) for source in sources)), unrolled)


@emits(reversed)
def _reversed(t: Trace, sequence: Value) -> Value:
    source = iteration.iterator(t, sequence)
    items = source if isinstance(source, Indexed) else iteration.indexed(t, source)
    length = items.length()
    last = scalars.calculate(t, operator.sub, length, ONE)

    def item(i: Value) -> Value:
        position = scalars.calculate(t, operator.sub, last, i)
        return items.item(scalars.position(t, position, items.length(), "reversed"))

    return Indexed(lambda: length, item, items.unrolled)


@emits(map)
def _map(t: Trace, function: Value, *iterables: Value) -> Value:
    source = iteration.iterator(t, iterables[0] if len(iterables) == 1 else _zip(t, *iterables))

    def apply(item: Value) -> Value:
        return calls.call(t, function, *(item.items if len(iterables) > 1 and isinstance(item, Tuple) else [item]))

    def run(consume: Callable[[Value], None], unrolled: bool) -> None:
        iteration.for_each(t, source, lambda item: consume(operators.settle(t, apply(item))), unrolled)

    return Stream(run, iteration.fixed_size(t, source))


@replaces(filter)
def _filter(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


emits(iter)(lambda t, iterable: iteration.iterator(t, iterable))


@replaces(next)
def _next(items: Any, default: Any = _ABSENT) -> Any:
    for item in items:
        return item
    if default is _ABSENT:
        raise StopIteration("there is no item")
    return default


@replaces(any, fused=True, unordered=True)
def _any(items: Any) -> bool:
    for item in items:
        if item:
            return True
    return False


@replaces(all, fused=True, unordered=True)
def _all(items: Any) -> bool:
    for item in items:
        if not item:
            return False
    return True


@replaces(sum, fused=True, unordered=True)
def _sum(items: Any, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


@replaces(math.fsum, fused=True, unordered=True)
def _float_sum(items: Any) -> float:
    return float(_sum(items, 0.0))


@replaces(math.prod, fused=True, unordered=True)
def _product(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@replaces(functools.reduce)
def _reduce(function: Any, items: Any, total: Any = None) -> Any:
    for item in items:
        total = item if total is None else function(total, item)
    return total


def _extreme(pick: Any, t: Trace, *args: Value, **options: Value) -> Value:
    if len(args) > 1 and not options and all(arrays.is_scalar(t, arg) for arg in args):
        return functools.reduce(functools.partial(scalars.extreme, t, pick), args)
    beats = Const(operator.gt if pick is max else operator.lt)
    return calls.call(t, Const(_best), args[0] if len(args) == 1 else Tuple(args), beats, **options)


emits(max, unordered=True)(functools.partial(_extreme, max))
emits(min, unordered=True)(functools.partial(_extreme, min))


@replaces(fused=True)
def _best(items: Any, beats: Any, key: Any = None, default: Any = _ABSENT) -> Any:
    found = None
    for item in items:
        rank = item if key is None else key(item)
        if found is None or beats(rank, found[0]):
            found = rank, item
    if found is not None:
        return found[1]
    if default is _ABSENT:
        raise ValueError("min or max of nothing")
    return default


@replaces(sorted, unordered=True)
def _sorted(iterable: Any, *, key: Any = None, reverse: bool = False) -> list[Any]:
    items = _collected(iterable)
    order = sorted_order(items if key is None else [key(item) for item in items], reverse)
    return [items[position] for position in order]


_collected = emits()(lambda t, iterable: lists.collect(t, iterable))


@replaces(list.sort)
def _sort(items: list[Any], *, key: Any = None, reverse: bool = False) -> None:
    for position, item in enumerate(sorted(items, key=key, reverse=reverse)):
        items[position] = item


replaces(itertools.chain)(chain)


@replaces(itertools.pairwise)
def _pairwise(iterable: Any) -> Iterator[Any]:
    items = list(iterable)
    for position in range(1, len(items)):
        yield items[position - 1], items[position]


@replaces(itertools.product)
def _pairings(*pools: Any, repeat: int = 1) -> Iterator[Any]:
    yield from _extended((), tuple(_reusable(pool) for pool in pools) * repeat)


@emits()
def _reusable(t: Trace, iterable: Value) -> Value:
    return lists.collect(t, iterable) if isinstance(iterable, Indexed | Stream) else iterable


def _extended(chosen: Any, pools: Any) -> Iterator[Any]:
    if not pools:
        yield chosen
    else:
        for item in pools[0]:
            yield from _extended((*chosen, item), pools[1:])


@replaces(itertools.combinations)
def _combinations(iterable: Any, r: int) -> Iterator[Any]:
    yield from _choose(list(iterable), (), 0, r)


def _choose(items: Any, chosen: Any, first: int, count: int) -> Iterator[Any]:
    if len(chosen) == count:
        yield chosen
    else:
        for position in range(first, len(items)):
            yield from _choose(items, (*chosen, items[position]), position + 1, count)
