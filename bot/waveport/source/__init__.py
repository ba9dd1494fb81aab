"""From the text of a file to the model that rules query."""
