"""How a project is built: its include graph, its build files and each compilation."""
