"""A pretrained encoder such as BERT, for uses of a word or for whole texts.

Only safetensors are loaded, and no code of the encoder's own is run.
"""

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from popvec.corpus.passages import Passage
from popvec.options.errors import ModelError, require
from popvec.options.paths import MANIFEST, PathLike
from popvec.options.wording import counted
from popvec.runtime.arrays import Array, spans, spans_by_size
from popvec.runtime.progress import Advance
from popvec.runtime.workspace import Workspace

T = TypeVar("T")
LAYERS = 4  # the last ones, whose mean is taken
_BATCH = 32
_BATCH_PIECES = 600  # of whole texts; larger batches fall out of the cache
_USUAL_PIECES = 512
_NEEDED_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "README.md"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_PROMPTS_FOR_ANY_TEXT = ("document", "passage", "corpus")
_PREFIX_IN_A_CARD = re.compile(r'should start with "(\w+: )"')  # as the makers of E5 give theirs


def names_an_encoder(path: PathLike) -> bool:
    """Whether it is an encoder's folder, or a name like owner/encoder. A path into a folder here is not such a name."""
    path = Path(path)
    if path.exists():
        return (
            any((path / name).is_file() for name in ("config.json", "modules.json")) and not (path / MANIFEST).exists()
        )
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", path.as_posix())) and not path.parent.exists()


class Encoder:
    """`name` is a folder, or a model's name at Hugging Face, from where it is then downloaded."""

    def __init__(self, name: PathLike) -> None:
        self._is_folder = Path(name).is_dir()
        self.name = os.fspath(name) if self._is_folder else Path(name).as_posix()
        self._torch, transformers = require("torch", "encoder"), require("transformers", "encoder")
        self._folder = Path(name) if self._is_folder else self._downloaded()
        with self._loading():
            folder = self._folder / self._path_of_transformer()
        if not any(folder.glob("*.safetensors")):
            raise self._error("it has no weights as safetensors, and other kinds can run code. Name another")
        with self._loading():
            self._tokeniser = transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY)
            model, loading = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **_SAFELY
            )
        # A layer without weights would be left random. The pooler and a decoder are never used here.
        missing = sorted(key for key in loading["missing_keys"] if not re.search("pooler|^decoder", key))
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
        batches = ([pieces[at] for at in order[span]] for span in spans(len(pieces), _BATCH))
        with workspace.progress.stage("Encoding", len(pieces)) as advance:
            for of_batch in self._each(self._encode_batch, batches, workspace):
                vectors.append(of_batch)
                advance(len(of_batch))
        return np.concatenate(vectors)[np.argsort(order)]

    def encode_texts(self, texts: Sequence[str], workspace: Workspace, advance: Advance) -> Array:
        """A vector for each, with the pooling, prefix and length that the makers give. It advances by characters."""
        model, prefix = self._of_sentences, self.prefix or None
        cut = self._tokeniser(list(texts), truncation=True, max_length=self.longest_text)
        lengths = np.array(list(map(len, cut["input_ids"])))
        order = np.argsort(lengths, kind="stable")  # so that little is padding
        batches = [[texts[at] for at in order[span]] for span in spans_by_size(lengths[order], _BATCH_PIECES)]

        def vectors_of(pieces: dict[str, Any]) -> Array:
            placed = {name: it.to(self._device) if self._torch.is_tensor(it) else it for name, it in pieces.items()}
            return model(placed)["sentence_embedding"].cpu().numpy()

        cut_batches = (model.preprocess(batch, prompt=prefix) for batch in batches)
        vectors = []
        for of_batch, batch in zip(self._each(vectors_of, cut_batches, workspace), batches):
            vectors.append(of_batch)
            advance(sum(map(len, batch)))
        return np.concatenate(vectors, dtype=np.float32)[np.argsort(order)]

    @property
    def public_name(self) -> str:
        """For a paper: that of a folder is without its path."""
        return self._folder.resolve().name if self._is_folder else self.name

    @property
    def longest_text(self) -> int:
        """In word pieces."""
        return int(min(self._of_sentences.max_seq_length or _USUAL_PIECES, _USUAL_PIECES))

    @functools.cached_property
    def prefix(self) -> str:
        """What the makers say to put before a text that is no query."""
        prompts, card = self._of_sentences.prompts, self._folder / "README.md"
        if self._of_sentences.default_prompt_name:
            return prompts[self._of_sentences.default_prompt_name]
        in_card = _PREFIX_IN_A_CARD.search(card.read_text("utf-8", "replace")) if card.is_file() else None
        return next(filter(None, map(prompts.get, _PROMPTS_FOR_ANY_TEXT)), in_card[1] if in_card else "")

    def whole_words(self) -> list[str]:
        """The words that are one piece to the encoder, in its own order, which is mostly by falling frequency."""
        pieces = sorted(set(self._tokeniser.get_vocab().values()).difference(self._tokeniser.all_special_ids))
        words = [word.strip() for word in self._tokeniser.batch_decode([[piece] for piece in pieces])]
        # Some tokenisers mark a word's first piece by the space before it.
        alone, *after_a_word = self._tokeniser(["a", *(f"a {word}" for word in words)], add_special_tokens=False)[
            "input_ids"
        ]
        return [word for word, piece, ids in zip(words, pieces, after_a_word) if ids == [*alone, piece]]

    @functools.cached_property
    def _of_sentences(self) -> Any:
        library = require("sentence_transformers", "encoder")
        with self._loading():
            return (
                library.SentenceTransformer(
                    os.fspath(self._folder), device=str(self._device), model_kwargs={"use_safetensors": True}, **_SAFELY
                )
                .float()
                .eval()
            )

    def _path_of_transformer(self) -> str:
        """A sentence encoder is a list of modules, of which this is the first."""
        modules = self._folder / "modules.json"
        return json.loads(modules.read_bytes())[0]["path"] if modules.is_file() else ""

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with self._quietly():
                yield
        except Exception as error:  # each kind of model and file has its own
            raise self._error(f"it cannot be loaded ({' '.join(str(error).split())[:200]}). Name another") from error

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        logging = require("transformers", "encoder").logging
        verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.disable_progress_bar()
        logging.set_verbosity_error()  # it would list the weights of a head that is not used
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            if had_bars:
                logging.enable_progress_bar()

    def _each(self, encode: Callable[[T], Array], batches: Iterable[T], workspace: Workspace) -> Iterator[Array]:
        """Each of our threads takes whole batches. That is quicker than torch's own, and the result does not vary."""

        def encode_alone(batch: T) -> Array:
            self._torch.set_num_threads(1)
            with self._torch.inference_mode():
                return encode(batch)

        threads = self._torch.get_num_threads()
        try:
            yield from workspace.local(encode_alone, zip(batches))
        finally:
            self._torch.set_num_threads(threads)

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
            with self._quietly():
                return Path(
                    hub.snapshot_download(self.name, allow_patterns=_NEEDED_FILES, ignore_patterns=_OTHER_RUNTIMES)
                )
        except Exception as error:  # of the name, of the network or of the hub
            raise self._error(
                f"there is no such folder, and it cannot be fetched from Hugging Face ({type(error).__name__}). Check "
                "the name, such as sentence-transformers/all-MiniLM-L6-v2"
            ) from error

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"The encoder {self.name}: {problem}.", option="encoder")
