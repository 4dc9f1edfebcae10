"""Uses of a word as a contextual encoder such as BERT sees them. Only safetensors are loaded, and no remote code."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from popvec.corpus.passages import Passage
from popvec.options.errors import ModelError, require
from popvec.options.paths import PathLike
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, spans
from popvec.runtime.workspace import Workspace

LAYERS = 4  # the last ones, whose mean is taken
_BATCH = 32
_USUAL_PIECES = 512
_NEEDED_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]


class Encoder:
    """`name` is a folder, or a model's name at Hugging Face, from where it is then downloaded."""

    def __init__(self, name: PathLike) -> None:
        self.name = os.fspath(name)
        self._torch, transformers = require("torch", "encoder"), require("transformers", "encoder")
        folder = Path(name) if Path(name).is_dir() else self._downloaded()
        if not any(folder.glob("*.safetensors")):
            raise self._error("it has no weights as safetensors, and other kinds can run code. Name another")
        safely = {"local_files_only": True, "trust_remote_code": False}
        verbosity, had_bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()  # it would list the weights of a head that is not used
        try:
            self._tokeniser = transformers.AutoTokenizer.from_pretrained(folder, **safely)
            model, loading = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **safely
            )
        except Exception as error:  # each kind of model and file has its own
            raise self._error(f"it cannot be loaded ({' '.join(str(error).split())[:200]}). Name another") from error
        finally:
            transformers.logging.set_verbosity(verbosity)
            if had_bars:
                transformers.logging.enable_progress_bar()
        # A layer without weights would be left random. The pooler is one that is never used here.
        missing = sorted(key for key in loading["missing_keys"] if "pooler" not in key)
        if missing:
            raise self._error(
                f"{counted(len(missing), 'set')} of its weights did not load, such as {missing[0]}. It may need code "
                "of its own, which popvec does not run. Name another"
            )
        # Without its files, a tokeniser is made that knows only its special tokens.
        if not self._tokeniser.is_fast or len(self._tokeniser) <= len(self._tokeniser.all_special_ids):
            raise self._error(
                "it has no fast tokeniser, which alone tells where a word is. Name one with tokenizer.json"
            )
        self._device = self._torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._model = (
            (model.get_encoder() if model.config.is_encoder_decoder else model).float().eval().to(self._device)
        )
        positions = getattr(model.config, "max_position_embeddings", 0)  # XLNet's is -1, for no limit
        self._most_pieces = min(self._tokeniser.model_max_length, positions - 2 if positions > 2 else _USUAL_PIECES)

    def encode(self, passages: Sequence[Passage], workspace: Workspace) -> Array:
        """For each passage, the mean vector of the pieces of its match."""
        pieces = list(map(self._pieces, passages))
        order, vectors = np.argsort([len(ids) for ids, _ in pieces], kind="stable"), []  # so that little is padding
        threads = self._torch.get_num_threads()
        self._torch.set_num_threads(workspace.threads)
        try:
            with workspace.progress.stage("Encoding", len(pieces)) as advance, self._torch.inference_mode():
                for span in spans(len(pieces), _BATCH):
                    vectors.append(self._encode_batch([pieces[at] for at in order[span]]))
                    advance(len(vectors[-1]))
        finally:
            self._torch.set_num_threads(threads)
        return np.concatenate(vectors)[np.argsort(order)]

    def _pieces(self, passage: Passage) -> tuple[list[int], list[bool]]:
        """The ids of its pieces, as many around the match as the model takes; and which of them are the match."""
        before, after = passage.text[: passage.start].removeprefix("…"), passage.text[passage.end :].removesuffix("…")
        while True:
            cut = self._tokeniser(before + passage.match + after, return_offsets_mapping=True, verbose=False)
            if len(cut["input_ids"]) <= self._most_pieces or not (before or after):
                break
            before, after = before[len(before) // 4 + 1 :], after[: len(after) * 3 // 4]
        start, end = len(before), len(before) + len(passage.match)
        is_match = [first < end and stop > start for first, stop in cut["offset_mapping"]]
        return cut["input_ids"][: self._most_pieces], is_match[: self._most_pieces]

    def _encode_batch(self, batch: list[tuple[list[int], list[bool]]]) -> Array:
        shape = len(batch), max(len(ids) for ids, _ in batch)
        ids, is_piece = np.full(shape, self._tokeniser.pad_token_id or 0, np.int64), np.zeros(shape, np.int64)
        shares = np.zeros(shape, np.float32)
        for row, (own_ids, is_match) in enumerate(batch):
            ids[row, : len(own_ids)], is_piece[row, : len(own_ids)] = own_ids, 1
            shares[row, : len(own_ids)] = np.array(is_match) / max(1, sum(is_match))

        def tensor(array: Array) -> Any:
            return self._torch.from_numpy(array).to(self._device)

        states = self._model(input_ids=tensor(ids), attention_mask=tensor(is_piece), output_hidden_states=True)
        layers = self._torch.stack(states.hidden_states[-LAYERS:]).mean(dim=0)
        return (layers * tensor(shares)[..., None]).sum(dim=1).cpu().numpy()

    def _downloaded(self) -> Path:
        hub = require("huggingface_hub", "encoder")
        try:
            return Path(hub.snapshot_download(self.name, allow_patterns=_NEEDED_FILES, ignore_patterns=["*/*"]))
        except Exception as error:  # of the name, of the network or of the hub
            raise self._error(
                f"there is no such folder, and it cannot be fetched from Hugging Face ({type(error).__name__}). Check "
                "the name, such as google-bert/bert-base-uncased"
            ) from error

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"{option('encoder', self.name)}: {problem}.", option="encoder")
