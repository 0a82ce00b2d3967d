"""Answering chats with a local language model, several at a time."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from evalcore.errors import InputError, suggest
from evalcore.models.completions import answer
from evalcore.models.local.loading import load_model
from evalcore.models.reply import Reply

Chat = list[dict[str, Any]]
_DEFAULT_NEW_TOKENS = 256
_OPENAI_NAMES = {
    "max_tokens": "max_new_tokens",
    "max_completion_tokens": "max_new_tokens",
    "stop": "stop_strings",
}


class Generator:
    """Takes OpenAI's common parameters and those of transformers' `generate`. Greedy by default."""

    def __init__(self, name: str, params: Mapping[str, Any]) -> None:
        self._name = name
        self._tokenizer, self._model = load_model(name, "AutoModelForCausalLM")
        if not self._tokenizer.chat_template:
            raise InputError(f"{name} has no chat template. Choose an instruction-tuned model.")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._options = {_OPENAI_NAMES.get(key, key): value for key, value in params.items()}
        self._template_options = self._options.pop("chat_template_kwargs", {})
        self._seed = self._options.pop("seed", None)
        known = {*self._model.generation_config.to_dict(), *_OPENAI_NAMES, "seed"}
        for key in self._options.keys() - known:
            raise InputError(f"target.params: a local model has no '{key}'. {suggest(key, known)}")
        self._options.setdefault("max_new_tokens", _DEFAULT_NEW_TOKENS)
        if not self._options.setdefault("do_sample", bool(self._options.get("temperature"))):
            self._options.pop("temperature", None)
        ends = self._model.generation_config.eos_token_id
        self._ends = {
            self._tokenizer.eos_token_id,
            self._tokenizer.pad_token_id,
            *(ends if isinstance(ends, list) else [ends]),
        }
        if self._seed is not None:
            import torch

            torch.manual_seed(self._seed)

    def answer(self, chats: Sequence[Chat]) -> list[Reply]:
        """Return a reply for each chat. Its latency is that of the whole batch."""
        prompts = [self._encode(chat) for chat in chats]
        fitting = [prompt for prompt in prompts if not isinstance(prompt, Reply)]
        replies = iter(self._generate(fitting) if fitting else [])
        return [prompt if isinstance(prompt, Reply) else next(replies) for prompt in prompts]

    def _encode(self, chat: Chat) -> list[int] | Reply:
        try:
            text = self._tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=False, **self._template_options
            )
        except Exception as error:  # A template can raise anything about a chat that it dislikes.
            return Reply.failure(f"the model's chat template refuses this chat: {error}")
        tokens: list[int] = self._tokenizer(text, add_special_tokens=False)["input_ids"]
        room = getattr(self._model.config, "max_position_embeddings", None)
        if room and len(tokens) + self._options["max_new_tokens"] > room:
            return Reply.failure(
                f"a prompt of {len(tokens):,} tokens leaves no room to answer within {room:,}"
            )
        return tokens

    def _generate(self, prompts: list[list[int]]) -> list[Reply]:
        import torch

        started = time.perf_counter()
        batch = self._tokenizer.pad(
            {"input_ids": prompts}, padding_side="left", return_tensors="pt"
        )
        try:
            with torch.inference_mode():
                generated = self._model.generate(
                    **batch.to(self._model.device),
                    **self._options,
                    pad_token_id=self._tokenizer.pad_token_id,
                    tokenizer=self._tokenizer,
                )
        except (ValueError, TypeError) as error:
            raise InputError(f"target.params: {error}") from None
        seconds = time.perf_counter() - started
        continuations = generated[:, batch["input_ids"].shape[1] :].tolist()
        return [
            self._read(len(prompt), tokens, seconds)
            for prompt, tokens in zip(prompts, continuations, strict=True)
        ]

    def _read(self, prompt_tokens: int, tokens: list[int], seconds: float) -> Reply:
        length = next((at for at, token in enumerate(tokens) if token in self._ends), len(tokens))
        text = self._tokenizer.decode(tokens[:length], skip_special_tokens=True).strip()
        reply = answer(
            text, status="truncated" if length == self._options["max_new_tokens"] else "ok"
        )
        reply.latency, reply.model, reply.cost = seconds, self._name, 0.0
        reply.input_tokens, reply.output_tokens = prompt_tokens, length
        return reply
