"""For researchers: data sets and the protocol, training from scratch, rivals, the benchmark."""
