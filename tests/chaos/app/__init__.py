"""The Django app that gives the workers their outside effects, through AGENCYCORE_EXTRA_APPS."""
