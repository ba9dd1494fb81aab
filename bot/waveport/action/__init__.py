"""The GitHub Action: one event, handled once, with no database."""
