"""The `/port` commands. `table` lists them; `obey` takes one from its comment to its reply."""
