"""Gives a project's build files an AMD option, which is off by default."""
