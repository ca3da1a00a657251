from agentic.knowledge.models import Document, Passage
from agentic.memory.memories import NewMemory, remember
from tests.areas import FILE

ROUTES = {
    "GET /knowledge/documents": ("viewer", None),
    "POST /knowledge/documents": ("admin", {"url": "http://127.0.0.1/never-fetched"}),
    "GET /knowledge/documents/{document}": ("viewer", None),
    "DELETE /knowledge/documents/{document}": ("admin", None),
    "POST /knowledge/documents/{document}/fetch": ("admin", None),
    "GET /knowledge/documents/{document}/passages": ("viewer", None),
    "POST /knowledge/search": ("viewer", {"query": "leave"}),
    "GET /memories": ("viewer", None),
    "POST /memories": ("member", {"text": "Prefers short answers."}),
    "GET /memories/{memory}": ("viewer", None),
    "DELETE /memories/{memory}": ("admin", None),
    "POST /knowledge/upload": ("admin", FILE),
    "POST /knowledge/documents/{file}/upload": ("admin", FILE),
}
FOR_VIEWERS = {"knowledge", "knowledge_search", "document", "passage"} | {
    "memories",
    "memory",
    "memory_delete",
    "memory_clear",
}
FOR_MEMBERS = {"memory_add"}


def owned(admin):
    rows = _rows(admin, "leave", "http://127.0.0.1/leave")
    rows["file_id"] = Document.objects.create(organization=admin.organization, name="leave.csv").id
    return {name.removesuffix("_id"): str(value) for name, value in rows.items()}


def furnish(owner, mark):
    return _rows(owner, mark, None)


def _rows(owner, mark, url):
    """The passage has no embedding, so no model is loaded for it."""
    ours = {"organization": owner.organization}
    document = Document.objects.create(**ours, name=mark, url=url, passages=1, warning=mark, error=mark, delay=mark)
    passage = Passage.objects.create(**ours, document=document, position=1, heading=mark, text=mark)
    memory = remember(owner, NewMemory(text=mark, scope="organization"))
    return {"document_id": document.id, "passage_id": passage.id, "memory_id": memory.id}
