"""Turns one real pass of a module into .gnn text, by following the ATen operators that it calls."""
