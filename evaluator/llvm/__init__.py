"""Everything that knows LLVM: finding it, its phases, and compiling with it."""
