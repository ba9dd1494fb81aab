"""One file per rule. Each asks the model of `waveport.source` a question."""
