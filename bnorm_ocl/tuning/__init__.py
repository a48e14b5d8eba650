"""Timing, tuning and calibration."""
