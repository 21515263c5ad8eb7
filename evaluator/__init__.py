"""Phase order in, outcome out: compile, check and measure."""
