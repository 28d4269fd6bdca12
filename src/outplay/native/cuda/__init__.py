"""Running kernels on an NVIDIA GPU. Their LLVM code is the CPU's, with vectors of one float, made into PTX."""
