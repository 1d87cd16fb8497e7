"""Comfort bounds for the least cost. See docs/buildings.md."""
