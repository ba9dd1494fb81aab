"""The C++ front end: text, preprocessor, syntax, scopes and types."""
