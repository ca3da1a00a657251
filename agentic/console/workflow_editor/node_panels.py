"""A form for each type of node."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest

from agentic.console.display.event_samples import known_types
from agentic.console.fields.conditions import ConditionField
from agentic.console.fields.durations import DurationField
from agentic.console.fields.values import ValueField, ValuesField
from agentic.console.workflow_editor.boxes import TYPES
from agentic.console.workflow_editor.panels import Panel
from agentic.console.workflow_editor.workspace import Workspace, relative
from agentic.contracts.bindings import is_bound
from agentic.contracts.refusals import Issue, Refusal, refuse_issues
from agentic.definitions.workflow.drafting import NODE_CLASSES, Draft, Raw
from agentic.tools.registry import TOOLS

_HANDLING = [("fail", "Stop the run"), ("continue", "Go on to the next step")]
_CONTAINERS = ("sequence", "parallel", "branch")


class NodePanel(Panel):
    """All that a sequence or a parallel has. Each button saves the fields, and some then move the node."""

    template = "console/workflow/node.html"
    last = ("on_timeout", "on_error")

    id = forms.RegexField(
        r"^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$",
        label="Step name",
        strip=True,
        error_messages={"invalid": "Use up to 64 letters, digits, _ and -, with no spaces."},
    )
    on_timeout = forms.ChoiceField(label="If time runs out", choices=_HANDLING)
    on_error = forms.ChoiceField(label="If it fails", choices=_HANDLING)

    def __init__(self, request: HttpRequest, workspace: Workspace, at: str) -> None:
        self.at, self.node = at, workspace.draft.get(at)
        defaults = {name: field.default for name, field in NODE_CLASSES[self.node["type"]].model_fields.items()}
        super().__init__(request, workspace, {**defaults, **self.node})
        self.kind, _, self.about = TYPES[self.node["type"]]
        self.readable = workspace.paths_at(at)
        self.add_fields()
        self.order_fields([name for name in self.fields if name not in self.last])
        self.show_notes(workspace.notes[at])

    def add_fields(self) -> None:
        pass

    def fill(self, node: Raw) -> None:
        self.store(node, self.fields.keys() - {"expected_updated_at"})

    def values(self, name: str, schema: Any, label: str, **options: Any) -> None:
        self.fields[name] = ValuesField(self.node.get(name) or {}, schema, self.readable, label=label, **options)

    def value(self, name: str, schema: Any, label: str, **options: Any) -> None:
        self.fields[name] = ValueField(self.node.get(name), schema, self.readable, label, **options)

    def shape(self) -> str:
        """What decides which fields the form has."""
        return f"{self.node['type']}:{len(self.node.get('cases', ()))}"

    def moves(self) -> dict[str, Any]:
        draft, slots = self.workspace.draft, self.workspace.draft.slots()
        return {
            "up": draft.can_shift(self.at, -1),
            "down": draft.can_shift(self.at, 1),
            "after": f"{self.at}.after" in slots,
            "slots": {slot: words for slot, words in slots.items() if not slot.startswith(f"{self.at}.")},
            "containers": _CONTAINERS,
        }

    def place(self, issue: Issue) -> tuple[str | None, str]:
        field, _ = super().place(relative(issue, self.at))
        return field, issue.message

    def apply(self, draft: Draft) -> str | None:
        node = draft.get(self.at)
        if (new_id := self.cleaned_data["id"]) != node["id"] and draft.place_of(new_id):
            raise Refusal.at("id", "Another step has this name. Choose another.", "duplicate_id")
        self.fill(node)
        refuse_issues(draft.faults())
        draft.repoint(self.node["id"], new_id)
        match self.data.get("do", "").split(":"):
            case ["up" | "down" as direction]:
                draft.shift(self.at, -1 if direction == "up" else 1)
            case ["move"]:
                draft.move(self.at, self.data.get("slot", ""))
            case ["nest", container] if container in _CONTAINERS:
                return str(draft.nest(self.at, container)["id"])
        return str(new_id)


class ToolPanel(NodePanel):
    tool = forms.ChoiceField()

    def add_fields(self) -> None:
        name = self.node["tool"]
        self.offer("tool", {name: f"{name} (not installed)", **self.workspace.choices("tool")})
        if tool := TOOLS.get(name):
            self.about = tool.description
        self.values("arguments", tool and tool.contract.input_schema, "What to give it")


class ChildPanel(NodePanel):
    definition_id = forms.ChoiceField(label="Runs")

    def add_fields(self) -> None:
        chosen = self.node["definition_id"]
        labels = self.workspace.choices(self.node["type"])
        labels.setdefault(chosen, f"{self.workspace.names.get(chosen, chosen)} (not available)")
        self.offer("definition_id", labels)
        child = self.workspace.children.get(UUID(chosen))
        self.values("input", child and child.config.input_schema, "What to give it")


class ApprovalPanel(NodePanel):
    summary = forms.Field()
    preview = forms.Field()
    approver_role = forms.ChoiceField(label="Who may approve", choices=[("member", "Members"), ("admin", "Admins")])
    forbid_self_approval = forms.BooleanField(label="Nobody may decide their own request", required=False)
    ttl_seconds = DurationField(label="Time to decide", required=False, help_text="Such as 3 days or 4 hours.")

    def add_fields(self) -> None:
        self.fields["on_error"].label = "If it is rejected"
        self.value("summary", {"type": "string"}, "The question", required=True, picks=False)
        preview = self.node.get("preview")
        has_names = preview is None or (isinstance(preview, dict) and not is_bound(preview))
        (self.values if has_names else self.value)("preview", {}, "What to show with it")


class WaitPanel(NodePanel):
    # The fields of each way to wait. The first must be filled in.
    modes = {
        "delay": ("delay",),
        "event": ("event_type", "correlation", "timeout_seconds"),
        "until": ("until",),
        "picked": ("delay_seconds",),
    }

    mode = forms.ChoiceField(
        label="Wait",
        choices=[
            ("delay", "For a length of time"),
            ("event", "For an event, such as a reply"),
            ("until", "Until a date or a time"),
            ("picked", "For a number of seconds that the run picks"),
        ],
    )
    delay = DurationField(label="How long", required=False, help_text="Such as 3 days, or 1 hour 30 minutes.")
    event_type = forms.CharField(
        label="Event", required=False, widget=forms.TextInput({"list": "event-types", "autocomplete": "off"})
    )
    correlation = forms.Field()
    timeout_seconds = DurationField(label="Give up after", required=False, help_text="Such as 3 days or 4 hours.")
    event_types = staticmethod(known_types)

    def add_fields(self) -> None:
        hint = "Name a field of the event, such as thread_id, and give the value that it must have."
        self.values("correlation", None, "Only an event that has", help_text=hint)
        self.value("until", {"type": "string"}, "Until", help_text="Such as 2027-01-31 or 2027-01-31T09:00+01:00.")
        self.value("delay_seconds", {"type": "number"}, "Seconds")
        if type(delay := self.node.get("delay_seconds")) in (int, float) and delay >= 0:
            self.initial["delay"] = delay
            self.paths = {"delay_seconds": "delay"}
        self.initial["mode"] = next(
            mode for mode, names in self.modes.items() if self.initial.get(names[0]) is not None
        )

    def clean(self) -> None:
        names = self.modes.get(self.cleaned_data.get("mode", ""), ())
        for name in self._of_other_modes(names):
            self.errors.pop(name, None)
        if names and self.cleaned_data.get(names[0], "invalid") in (None, ""):
            self.add_error(names[0], "Fill this in, or choose another way to wait.")

    def _of_other_modes(self, names: tuple[str, ...]) -> list[str]:
        return [name for others in self.modes.values() for name in others if name not in names]

    def fill(self, node: Raw) -> None:
        names = self.modes[self.cleaned_data["mode"]]
        for name in self._of_other_modes(names):
            node.pop(name, None)
        self.store(node, ("id", *self.last, *names[1:]))
        node["delay_seconds" if names[0] == "delay" else names[0]] = self.cleaned_data[names[0]]


class BranchPanel(NodePanel):
    def add_fields(self) -> None:
        self.about = "The first case that applies is taken. If none does, “Otherwise” is."
        self.cases = [f"case_{index}" for index in range(len(self.node["cases"]))]
        for number, (name, case) in enumerate(zip(self.cases, self.node["cases"], strict=True), 1):
            self.fields[name] = ConditionField(case["when"], self.readable, label=f"Case {number}")

    def place(self, issue: Issue) -> tuple[str | None, str]:
        match relative(issue, self.at).path.split("."):
            case ["cases", index, *_] if f"case_{index}" in self.fields:
                return f"case_{index}", issue.message
        return super().place(issue)

    def fill(self, node: Raw) -> None:
        self.store(node, ("id", *self.last))
        cases = node["cases"]
        for name, case in zip(self.cases, cases, strict=True):
            case["when"] = self.cleaned_data[name] or {}
        match self.data.get("do", "").split(":"):
            case ["add_case"]:
                cases.append({"when": {}})
            case ["remove_case", name] if name in self.cases and len(cases) > 1:
                del cases[self.cases.index(name)]
            case ["raise_case", name] if name in self.cases[1:]:
                cases.insert(self.cases.index(name) - 1, cases.pop(self.cases.index(name)))


PANELS: dict[str, type[NodePanel]] = {
    "sequence": NodePanel,
    "parallel": NodePanel,
    "tool": ToolPanel,
    "agent": ChildPanel,
    "subworkflow": ChildPanel,
    "approval": ApprovalPanel,
    "wait": WaitPanel,
    "branch": BranchPanel,
}
