"""Writing a bot as an ONNX model, which takes a batch of games and chooses an action for each."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import outplay
from outplay.networks.export.onnx_graph import OPSET, OnnxGraph
from outplay.networks.export.program import Bot

_IR_VERSION = 8  # The one that came with OPSET. A runtime refuses any that is newer than itself.
_LARGEST = float(np.finfo(np.float32).max)
Port = tuple[Any, tuple[int, ...]]  # The type and the shape of one game's part.


def onnx_model(bot: Bot, file: Path) -> bytes:
    graph, program, actions = OnnxGraph(), bot.program, (len(bot.names),)
    helper = graph.onnx.helper
    inputs: dict[str, Port] = {"observation": (np.float32, bot.shape)}
    outputs: dict[str, Port] = {"action": (np.int64, ())} if bot.choice else {}
    outputs["outputs"] = np.float32, actions
    flat = graph.node("Flatten", "observation")
    for step in program.steps:
        arguments = tuple(flat if each is program.observation else each for each in step.arguments)
        graph.append(step._replace(arguments=arguments))
    graph.node("Identity", program.outputs.name, named="outputs")
    if bot.choice:
        inputs["legal"] = bool, actions
        _choose(graph, bot, flat)
    if program.memory.size:
        inputs["memory"] = outputs["next_memory"] = np.float32, (program.memory.size,)
        graph.node("Identity", program.next_memory.name, named="next_memory")
    if bot.choice == "sample":
        inputs["draw"] = np.float32, ()

    def declared(ports: dict[str, Port]) -> list[Any]:
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ["batch", *shape])
            for name, (dtype, shape) in ports.items()
        ]

    model = helper.make_model(
        helper.make_graph(graph.nodes, "bot", declared(inputs), declared(outputs), graph.tensors),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="outplay",
        producer_version=outplay.__version__,
        doc_string="\n\n".join([*bot.about, _usage(file, inputs, outputs)]).encode(errors="replace").decode(),
    )
    helper.set_model_props(model, {"names": json.dumps(bot.names)})
    return model.SerializeToString()


def _choose(graph: OnnxGraph, bot: Bot, observation: str) -> None:
    node = graph.node

    def anywhere(flags: str) -> str:
        return graph.cast(node("ReduceMax", graph.cast(flags, np.int32), [1], keepdims=0), bool)

    # An output that has overflowed still ranks above every illegal one.
    bounded = node("Where", node("Greater", "outputs", -_LARGEST), node("Min", "outputs", _LARGEST), -_LARGEST)
    ranks = node("Where", "legal", bounded, -np.inf)
    if bot.choice == "sample":
        sums = node("CumSum", node("Softmax", ranks), 1)
        total = node("ReduceMax", sums, [1])
        passed = node("Greater", sums, node("Mul", total, node("Unsqueeze", "draw", [1])))
        ranks = graph.cast(node("And", "legal", node("Or", passed, node("Equal", sums, total))), np.float32)
    can_act = anywhere("legal")
    if not bot.takes_nan:
        is_broken = anywhere(node("Or", node("IsNaN", observation), node("IsInf", observation)))
        can_act = node("And", can_act, node("Not", is_broken))
    node("Where", can_act, node("ArgMax", ranks, axis=1, keepdims=0), -1, named="action")


def _usage(file: Path, inputs: dict[str, Port], outputs: dict[str, Port]) -> str:
    examples = {
        "observation": "np.zeros({}, np.float32),",
        "legal": "np.ones({}, bool),  # True for each action that may be played.",
        "memory": "np.zeros({}, np.float32),  # Zeros when a game starts, and after that the last next_memory.",
        "draw": "np.random.random({}).astype(np.float32),  # A new random number for each move.",
    }
    lines = [
        "Each input and output has a row for each game in a batch. The metadata `names` lists the outputs, as JSON."
        + " An action counts from 0, and is -1 where none can be chosen." * ("action" in outputs),
        "",
        "    import numpy as np",
        "    import onnxruntime",
        "",
        f"    session = onnxruntime.InferenceSession({file.name!a})",
        f"    [{', '.join(outputs)}] = session.run(None, {{",
        *(f"        {name!r}: {examples[name].format((1, *shape))}" for name, (_, shape) in inputs.items()),
        "    })",
    ]
    return "\n".join(lines)
