from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class DefinitionsConfig(AppConfig):
    name = "agentic.definitions"

    def ready(self) -> None:
        from agentic.definitions.in_rules import unknown_definitions
        from agentic.policy.rules import MORE_CHECKS

        MORE_CHECKS.append(unknown_definitions)
        autodiscover_modules("definition_templates")
