"""Translates models of typed graphs, layer by layer, since each relation has a layer of its own to merge."""
