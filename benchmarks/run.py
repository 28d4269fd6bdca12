"""Run benchmarks side by side with their peers: `python benchmarks/run.py [NAME...]`. With no name, all of them."""

import importlib
import sys

from harness import Missing

NAMES = (
    *("snake", "filling", "scaling", "compiling", "cartpole_neat", "xor_neat", "mnist"),
    *("self_play", "cartpole_rl", "arcade", "defaults", "searching", "matches", "alphazero"),
    *("commands", "studio", "farms", "gpu"),
)

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n{name}")
        try:
            for label, result in importlib.import_module(name).measure():
                print(f"  {label}: {result}", flush=True)
        except (Missing, ModuleNotFoundError) as missing:
            print(f"  skipped, for want of {missing}")
