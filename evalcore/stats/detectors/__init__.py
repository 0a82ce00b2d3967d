"""Detectors for a metric's series of windows.

What they say of a window depends only on it and on the `Series.lookback` windows before it, so
handling windows one at a time gives the same result as one backtest.
"""
