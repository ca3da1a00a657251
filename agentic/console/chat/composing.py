from agentic.console.forms import KeyedForm, TextField


class Composer(KeyedForm):
    text = TextField()

    @property
    def said(self) -> tuple[str, str]:
        """The text and key of its NormalizedMessage."""
        return self.cleaned_data["text"], self.key_for(self.cleaned_data["text"])
