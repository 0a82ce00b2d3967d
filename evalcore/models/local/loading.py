"""Finding, downloading and loading Hugging Face models."""

import logging
import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evalcore.errors import IncompleteError, InputError

logger = logging.getLogger(__name__)

MODELS_FOLDER = "EVALCORE_MODELS"
_WEIGHTS = ["model*.safetensors"]
_FILES = ["*.json", "*.model", "*.txt", "*.jinja", *_WEIGHTS]
_loading = threading.RLock()  # Importing and loading transformers are not safe in two threads.


def require_local_extra(purpose: str, alternative: str = "") -> None:
    """Raise InputError unless torch and transformers are installed. Imports neither."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            f"{purpose} needs the `local` extra. In evalcore's source folder, run: "
            f'pip install ".[local]". {alternative}'.strip()
        )


def model_folder(name: str) -> Path:
    """Return the folder that holds a model. Only a model that is not on disk is downloaded."""
    shelf = os.environ.get(MODELS_FOLDER)
    for folder in [Path(name), *([Path(shelf, name)] if shelf else [])]:
        if (folder / "config.json").is_file():
            return folder
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read when the hub is imported.
    with _loading:
        return _in_hub_cache(name) or _download(name)


def _is_complete(folder: Path) -> bool:
    """An interrupted download leaves some files, and so does one made for another purpose."""
    parts = list(folder.glob(_WEIGHTS[0]))
    expected = parts[0].stem.partition("-of-")[2] if parts else ""
    has_tokenizer = any(folder.glob("tokenizer.*")) or any(folder.glob("vocab.*"))
    return has_tokenizer and len(parts) == int(expected or 1)


def _in_hub_cache(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise InputError(
            f"'{name}' is neither a folder with a config.json nor a model name such as OWNER/MODEL."
        ) from None
    return (
        Path(config).parent
        if isinstance(config, str) and _is_complete(Path(config).parent)
        else None
    )


def _download(name: str) -> Path:
    from huggingface_hub import constants, errors, snapshot_download

    logger.info("Downloading the model %s from %s (once).", name, constants.ENDPOINT)
    try:
        folder = Path(snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["*/*"]))
    except errors.RepositoryNotFoundError:
        raise InputError(
            f"{constants.ENDPOINT} has no model '{name}', or it needs a login (HF_TOKEN)."
        ) from None
    except Exception as error:  # The hub lets its HTTP client's own errors through.
        cause = str(error).strip().partition("\n")[0]
        raise IncompleteError(
            f"The model {name} could not be downloaded from {constants.ENDPOINT}: {cause} "
            f"Set HF_ENDPOINT to a mirror, or {MODELS_FOLDER} to a folder that holds {name}/."
        ) from None
    if not _is_complete(folder):
        raise InputError(f"The model {name} lacks a tokenizer or weights in safetensors format.")
    return folder


def best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load_model(name: str, auto_class: str, **options: Any) -> tuple[Any, Any]:
    """Return a tokenizer, and the model on the best device, ready for inference.

    `auto_class` names a class of transformers, such as AutoModelForCausalLM. Code that comes
    with a model is never run.
    """
    require_local_extra(f"The local model {name}")
    with _loading:
        folder = model_folder(name)
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = best_device()
        # Most processors only emulate half precision, several times more slowly.
        options.setdefault("dtype", torch.float32 if device == "cpu" else "auto")
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
            model = getattr(transformers, auto_class).from_pretrained(folder, **safely, **options)
        except Exception as error:  # Each file format has errors of its own.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"The model in {folder} cannot be loaded: {cause}") from None
        return tokenizer, model.to(device).eval()
