from django.urls import URLResolver, include, path

urlpatterns: list[URLResolver] = [
    path("", include("agentic.api.urls")),
    path("", include("agentic.console.urls")),
]

handler500 = "agentic.console.faults.server_error"
