"""Sensors and outputs, one file for each device."""
