"""Importing these declares the job that imports tables, and lists as a source of batches."""

from capabilities.crm import batch_sources  # noqa: F401
from capabilities.crm.importing import work  # noqa: F401
