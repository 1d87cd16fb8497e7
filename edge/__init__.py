"""thermedge"""
