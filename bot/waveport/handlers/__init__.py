"""What each event leads to. Handlers keep no state, so any entry point can call them."""
