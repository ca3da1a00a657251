"""Text as vectors, from a model on this machine (`local:…`) or from an OpenAI-compatible service (`openai:…`)."""

import logging
import os
import warnings
from functools import cache
from threading import Lock
from typing import Any
from uuid import UUID

from django.conf import settings

from agentic.db.connection import release_connection
from agentic.knowledge.vectors import CannotEmbed, Vector, unit_vectors

logger = logging.getLogger(__name__)

_loading = Lock()


def embed(model: str, texts: list[str], *, bill_to: UUID, is_query: bool = False) -> list[Vector]:
    """Vectors of length one, so that their inner product is their cosine."""
    provider, _, name = model.partition(":")
    if provider == "local":
        release_connection()
        with _loading:
            local = _local_model(name)
        # One at a time: a batch is padded to its longest text, and a CPU gains nothing by it.
        made = (local.query_embed if is_query else local.passage_embed)(texts, batch_size=1)
        vectors = [vector.tolist() for vector in made]
    else:
        from agentic.knowledge.embedding_service import ask_service

        vectors = ask_service(model, texts, bill_to)
    return unit_vectors(model, vectors, len(texts))


@cache
def _local_model(name: str) -> Any:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    _log_downloads_as_we_do()
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if name.lower() not in {known["model"].lower() for known in TextEmbedding.list_supported_models()}:
        # Any other is read as a sentence-transformers model in ONNX form. Only a listing shows the dimension.
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, normalization=False, sources=ModelSource(hf=name), dim=0)
    try:
        # Half of the cores, so that runs and pages keep the rest.
        return TextEmbedding(name, settings.EMBEDDING_CACHE, threads=max((os.cpu_count() or 1) // 2, 1))
    except Exception as error:
        logger.exception("The embedding model %s could not be loaded", name)
        raise CannotEmbed(f"The embedding model {name} could not be downloaded or loaded. The log has why.") from error


def _log_downloads_as_we_do() -> None:
    """These libraries would write progress bars and lines of their own form among the JSON on standard error."""
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    warnings.filterwarnings("ignore", "Cannot enable progress bars")
    import loguru
    from huggingface_hub.utils import logging as hub_logging

    hub_logging.get_logger().handlers.clear()
    hub_logging.enable_propagation()
    loguru.logger.remove()
    loguru.logger.add(lambda line: logger.log(line.record["level"].no, line.record["message"]))
