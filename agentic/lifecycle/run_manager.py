"""RunManager: the only owner of a run's life. Every surface and door starts and stops runs through here."""

from agentic.lifecycle.admission import require_input
from agentic.lifecycle.children import start_child
from agentic.lifecycle.commands import StartRunCommand, StartRunResult
from agentic.lifecycle.ending import cancel, cancel_subtree, cancel_tree, end
from agentic.lifecycle.starting import retry, runnable, start, start_capability, try_out

__all__ = [
    "StartRunCommand",
    "StartRunResult",
    "cancel",
    "cancel_subtree",
    "cancel_tree",
    "end",
    "require_input",
    "retry",
    "runnable",
    "start",
    "start_capability",
    "start_child",
    "try_out",
]
