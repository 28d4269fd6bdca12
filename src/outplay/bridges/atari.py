"""An Atari game, seen as in the DQN paper (Mnih et al., 2015) through Gymnasium's own wrappers."""

import atexit
import gc
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import AtariPreprocessing, DtypeObservation, FrameStackObservation, RescaleObservation

from outplay.bridges.gymnasium_game import GymnasiumGame
from outplay.errors import import_extra
from outplay.settings import whole_number

_FRAMES_SEEN = 4
_LONGEST_GAME = 108_000  # In frames: half an hour, which is the emulator's own limit.


class AtariGame(GymnasiumGame):
    """The score is the game's own. The observation is the last four frames, in grey, 84 by 84, from 0 to 1.

    Args:
        frameskip: How many frames each action is held for.
        max_steps: Play is cut short after this many moves. The default is half an hour of the game's time.
        **options: The emulator's own arguments. With `obs_type=ram`, the observation is its 128 bytes, from 0 to 1.
    """

    def __init__(self, frameskip: int = 4, max_steps: int | None = None, **options: Any) -> None:
        atexit.register(gc.unfreeze)  # ale-py prints a page of warnings if an emulator is left uncollected.
        frameskip = whole_number("frameskip", frameskip, 1, 60)
        longest = options.pop("max_episode_steps", _LONGEST_GAME // frameskip)
        super().__init__(max_steps=longest if max_steps is None else max_steps, frameskip=frameskip, **options)

    @staticmethod
    def _make(registration: EnvSpec, frameskip: int = 4, **options: Any) -> gymnasium.Env[Any, Any]:
        if options.get("obs_type") == "ram":
            env = gymnasium.make(registration, frameskip=frameskip, **options)
            return RescaleObservation(DtypeObservation(env, np.float32), np.float32(0), np.float32(1))
        import_extra("cv2", "atari")
        # The wrapper skips the frames itself, to merge the last two. It reads the screen itself too, so ask the
        # emulator for its cheapest observation.
        options["obs_type"] = "grayscale"
        env = gymnasium.make(registration, frameskip=1, **options)
        return FrameStackObservation(AtariPreprocessing(env, frame_skip=frameskip, scale_obs=True), _FRAMES_SEEN)
