"""The shipped bundles, installed as the package `edge.shipped`."""
