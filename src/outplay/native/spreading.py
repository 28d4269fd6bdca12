"""A loop that a GPU shares among its threads, and that the CPU simply runs."""

from outplay.native.primitives import NO_GPU, gpu_thread


def parts_of(count: int) -> range:
    """`range(count)`, whose turns must not depend on each other. Bind the kernel with at least this many `parts`."""
    thread = gpu_thread()
    return range(count) if thread == NO_GPU else range(thread, min(thread + 1, count))
