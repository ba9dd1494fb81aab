"""One file per rule. Each asks the model of `waveport.analysis` a question."""
