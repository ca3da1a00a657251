"""Mixed runs on real workers, under faults, judged by a ledger that is kept outside them. See docs/faults.md."""
