"""Cooperative localization for robot teams without GPS."""
