"""MNIST's test accuracy by each method. `python benchmarks/mnist.py [ROW...]` runs only the rows that are named."""

import sys

from harness import command, shared

ROWS = {
    "backprop": "--method backprop --seconds 20",
    "es": "--method es --seconds 120",
    "ga": "--method ga --seconds 30",
    "dense": "--preset dense",
    "conv": "--preset conv",
}
ON_REQUEST = {
    "ga-long": "--method ga --seconds 600",
    "es-pixels": "--method es --features none --seconds 120",
    "ga-pixels": "--method ga --features none --hidden none --seconds 120",
    "knn": "--method knn",
    "svm": "--method svm",
    "tree": "--method tree",
}


def measure(names=tuple(ROWS)):
    data = shared("data", "mnist")
    for method in "backprop", "es", "ga":  # Fills the cache, so that the compiler's memory is not counted.
        command(f"classify digits --method {method} --iterations 1")
    for name in names:
        options = (ROWS | ON_REQUEST)[name]
        run, _, memory = command(f"classify {data} {options} --json")
        effort = f"{run['iterations']:,} iterations in {run['seconds']:.1f} s"
        yield options, f"{run['accuracy']:.2%} after {effort}, {memory:.0f} MB at its peak"


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {*ROWS, *ON_REQUEST}:
        sys.exit(f"Unknown row {unknown.pop()!r}. Choose from: {', '.join(ROWS | ON_REQUEST)}.")
    for label, result in measure(sys.argv[1:] or ROWS):
        print(f"{label}: {result}", flush=True)
