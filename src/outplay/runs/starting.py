"""Starting a run from a saved agent's weights."""

import dataclasses

from outplay.errors import OutplayError
from outplay.game import Spec
from outplay.networks.dense import Dense
from outplay.networks.guide import Guide, policy_of
from outplay.networks.layout import Layout
from outplay.runs.agent import Agent
from outplay.runs.methods import GUIDED

_ONLY_BY = {"graph": "neat", "table": "q", "lookahead": "td"}  # Kinds of network that one method alone trains.


def inherited_layout(agent: Agent, method: str, spec: Spec) -> Layout:
    """The agent's network, for this game. One that scores each action can take any number of them."""
    layout, needed = agent.layout, _ONLY_BY.get(agent.layout.kind)
    if method in GUIDED and not (isinstance(layout, Guide) and layout.players == spec.players):
        raise OutplayError(
            f"{method} starts from an agent that alphazero or imitate made, for {spec.players} players. To get one,"
            " train with --method imitate --set teacher=AGENT."
        )
    if method not in GUIDED:
        layout = policy_of(layout)
        needed = "alphazero" if layout.kind in ("board", "residual") else needed
    if method != needed and (needed or method in _ONLY_BY.values()):
        fix = f"Use --method {needed or agent.method}, or leave out --from."
        raise OutplayError(
            f"{method} cannot start from the weights of a {layout} agent, which {agent.method} made. {fix}"
        )
    if isinstance(layout, Dense) and layout.rows > 1 and spec.per_action:
        layout = Dense(layout.sizes, layout.activation, rows=spec.actions)
    values = getattr(layout, "value", None)
    if (layout.inputs, layout.outputs) != (spec.inputs, spec.actions) or (values and values.outputs != spec.players):
        raise OutplayError(
            f"The agent to start from is a {agent.layout} network, which does not fit this game's {spec.inputs} inputs,"
            f" {spec.actions} actions and {spec.players} players. Keep the rules that shape those, or leave out --from."
        )
    return layout


def with_discount(layout: Layout, settings: object) -> Layout:
    """A network that looks ahead must discount as it was trained to."""
    if hasattr(layout, "discount"):
        return dataclasses.replace(layout, discount=float(settings.discount))  # type: ignore[type-var,attr-defined]
    return layout
