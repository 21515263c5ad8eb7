"""The places where binaries run, behind one interface."""
