"""Importing these declares the jobs, and has prospects follow a merge in Intelligence."""

from capabilities.signals import contacts, merging, news  # noqa: F401
