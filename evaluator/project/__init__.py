"""What is built and how it is run: the build graph, its regions, and the workloads."""
