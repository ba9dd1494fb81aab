"""The `/port` commands. `table` lists them; `dispatch` takes one from its comment to its reply."""
