"""The cosine between the embeddings of the answer and of its nearest reference."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.models.local.embeddings import EMBEDDING_MODEL, embed
from evalcore.models.local.loading import model_folder, require_local_extra
from evalcore.scorers.answers import Answers
from evalcore.scorers.scorer import NO_REFERENCE, Score, Scorer
from evalcore.settings.scorers import SimilaritySettings


class Similarity(Scorer[SimilaritySettings]):
    threshold = 0.7

    def score(self, answers: Answers) -> list[Score]:
        rows = list(zip(answers.column("output"), answers.column("reference"), strict=True))
        texts = list(
            dict.fromkeys(
                text
                for output, references in rows
                if references and output.strip()
                for text in (output, *references)
            )
        )
        vectors = dict(zip(texts, self._embed(texts), strict=True)) if texts else {}

        def compare(output: str, references: list[str]) -> Score:
            if not references:
                return NO_REFERENCE
            if not output.strip():
                return Score(0.0, "The answer is empty.")
            cosine = max(float(vectors[output] @ vectors[reference]) for reference in references)
            return Score(max(0.0, round(cosine, 5)), f"Cosine with the reference: {cosine:.2f}.")

        return [compare(*row) for row in rows]

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        cache = self.resources.cache
        if self.settings.embeddings is None:
            return embed(texts, cache)
        vectors = self.resources.gateway.client(self.settings.embeddings).embed(texts, cache=cache)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return (vectors / np.where(lengths, lengths, 1)).astype(np.float32)

    def check(self) -> None:
        if self.settings.embeddings:
            self.resources.gateway.client(self.settings.embeddings)
            return
        require_local_extra(
            f"Scorer '{self.settings.name}'",
            "Or give it an endpoint: `embeddings: {model: NAME, base_url: URL}`.",
        )
        model_folder(EMBEDDING_MODEL)

    def identity(self) -> Any:
        endpoint = self.settings.embeddings
        return [endpoint.model, endpoint.params] if endpoint else EMBEDDING_MODEL

    @property
    def paid(self) -> bool:
        return self.settings.embeddings is not None
