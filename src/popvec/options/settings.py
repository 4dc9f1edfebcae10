"""Every setting, declared once for the library, the command and the manifest."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from popvec.options.methods import METHODS, Method
from popvec.options.option import (
    CONDITIONS,
    ENCODING,
    FIELDS,
    LANGUAGE,
    NAME,
    PATH,
    PATTERN,
    SWITCH,
    WORDS,
    Condition,
    Kind,
    Option,
    Scope,
    Stage,
    choice,
    real,
    several_of,
    whole,
)
from popvec.options.wording import option

WordList = tuple[str, ...] | None


def _setting(default: Any, stage: Stage, kind: Kind, help: str, **applies: Any) -> Any:
    declared = Option(default, stage, kind, help, **applies)
    return dataclasses.field(default=default, metadata={"option": declared})


def _methods(has_trait: Callable[[Method], object], others_lack: str = "") -> Scope:
    return Scope(tuple(name for name, method in METHODS.items() if has_trait(method)), others_lack)


_TRAINED = _methods(lambda method: method.trains_on)
_WORD2VEC = _methods(lambda method: method.trains_on == "text")
_PROJECTIONS = _methods(lambda method: method.index_vectors, "works without index vectors")
_COUNT_MODELS = _methods(
    lambda method: not method.trains_on, "trains a dense vector for every word, with no weighting or SVD"
)
_COUNTING_WINDOWS = _methods(
    lambda method: method.trains_on != "text", "draws its own windows, and thins out frequent words itself"
)

_WINDOW = Condition(
    lambda settings: settings.context == "window", lambda: "the contexts are documents, not the words in a window"
)
_PMI = Condition(
    lambda settings: settings.weighting in ("pmi", "ppmi"), lambda: f"it belongs to {option('weighting')} pmi and ppmi"
)
_SVD = Condition(lambda settings: settings.dim > 0, lambda: f"there is no SVD with {option('dim', 0)}")
_SUBWORDS = Condition(lambda settings: settings.subwords, lambda: f"it belongs to {option('subwords', True)}")
_ONE_COLUMN_EACH = Condition(
    lambda settings: settings.context == "window" and settings.nonzeros == 1 and not settings.alpha,
    lambda: f"it needs a window, {option('nonzeros', 1)} and {option('alpha', 0)}",
)
_NEGATIVE_SAMPLING = Condition(
    lambda settings: settings.loss == "negative", lambda: "it belongs to negative sampling, not the full softmax"
)


@dataclass(frozen=True)
class Settings:
    """How a model was made. `None` means that a setting is off, follows from the others, or is not known."""

    # A stored model that lacks a setting gets the default below, so these defaults never change.
    # To give new models another value, declare a `new_default`.
    input_format: str | None = _setting(
        None,
        "read",
        choice(
            "text jsonl csv tsv xlsx parquet conllu vertical html epub markdown xml pdf docx odt subtitles transcript "
            "news tagged email mediawiki wikiextractor aozora"
        ),
        "Format of the input. Default: by its extension, or else by how it begins.",
    )
    field: tuple[str, ...] = _setting(
        ("text",), "read", FIELDS, "The field that holds a record's text, like body or record.text. Repeatable."
    )
    where: tuple[str, ...] = _setting(
        (), "read", CONDITIONS, "Read only records like party=Whig or year>=1900. Repeatable."
    )
    metadata: str | None = _setting(
        None, "read", PATH, "A table with a row of fields for each file, or the themes that were assigned."
    )
    name_fields: str | None = _setting(None, "read", NAME, "Take fields from files' names, like {year}-{speaker}.")
    columns: str | None = _setting(None, "read", NAME, "A vertical file's columns, like word,pos,lemma.")
    split: str = _setting(
        "line",
        "read",
        choice("auto line paragraph document file"),
        "What a document is, in text without records.",
        new_default="auto",
    )
    encoding: str = _setting("utf-8", "read", ENCODING, "Encoding of the input.")
    encoding_errors: str = _setting(
        "strict", "read", choice("strict replace"), "Stop at undecodable bytes, or replace them."
    )
    extract: bool = _setting(
        False, "read", SWITCH, "Take the prose out of HTML, XML, Markdown and the like.", new_default=True
    )
    quotes: bool = _setting(True, "read", SWITCH, "In CSV and TSV, quotes enclose a cell. Without this they are text.")
    baskets: bool = _setting(False, "read", SWITCH, "A CSV file has no header, and each cell of a row is a token.")
    group_by: str | None = _setting(
        None, "read", NAME, "Rows with one value of this field are a document, and each row's text is one token."
    )
    skip_bad_files: bool = _setting(False, "read", SWITCH, "Go on past a damaged file, and list those skipped.")

    rules: int = _setting(
        1,
        "tokenise",
        whole(1, 3),
        "The edition of the rules for reading. 1 and 2 are to match older models.",
        new_default=3,
    )
    tokens: str = _setting("words", "tokenise", choice("words whitespace icu"), "How text is cut into tokens.")
    keep_case: bool = _setting(False, "tokenise", SWITCH, "Do not lower-case.")
    language: str | None = _setting(
        None, "tokenise", LANGUAGE, "An ISO code, like fr: its elision, casing and stop list."
    )
    keep: WordList = _setting(
        None,
        "tokenise",
        several_of("hyphens underscores dots signs hashtags mentions emoji"),
        "What else belongs to a token. Repeatable.",
    )
    token_pattern: str | None = _setting(None, "tokenise", PATTERN, "A regular expression that each token matches.")
    numbers: str = _setting("keep", "tokenise", choice("keep drop merge"), "What becomes of tokens that are numbers.")
    fold: bool = _setting(
        False, "tokenise", SWITCH, "Spell variants alike: ligatures, long s, vowel marks.", new_default=True
    )
    join_hyphenated: bool = _setting(False, "tokenise", SWITCH, "Rejoin words that a hyphen breaks at a line's end.")
    layer: str = _setting(
        "form", "tokenise", choice("form lemma lemma-pos"), "What a token is, in an annotated corpus."
    )
    replace: WordList = _setting(None, "tokenise", WORDS, "A table of forms, and the word that each is to count as.")
    stop_words: WordList = _setting(None, "tokenise", WORDS, "Leave out these words: a file, a language, or auto.")
    stem: str | None = _setting(None, "tokenise", NAME, "Stem with Snowball for this language, like english.")
    phrases: WordList = _setting(None, "tokenise", WORDS, "Join phrases into words: a file of them, or auto.")
    phrase_threshold: float | None = _setting(None, "tokenise", real(0, 1), "auto: the least NPMI. Default: 0.5.")

    method: str = _setting("pop", "count", choice(" ".join(METHODS)), "The kind of model.")
    context: str = _setting(
        "window", "count", choice("window document"), "A word's contexts: nearby words, or its documents."
    )
    window: int = _setting(10, "count", whole(1, 1000), "Words on each side that count as context.", needs=_WINDOW)
    window_weights: str = _setting(
        "distance",
        "count",
        choice("distance flat"),
        "Count nearer words more, or all alike.",
        scope=_COUNTING_WINDOWS,
        needs=_WINDOW,
    )
    positions: int = _setting(
        0,
        "count",
        whole(0, 5),
        "Also count the words this near by their exact place, which tells of grammar.",
        scope=Scope(("pop",)),
        needs=_ONE_COLUMN_EACH,
        default_is_off=True,
    )
    width: int = _setting(65536, "count", whole(1, 2**22), "Columns of the index vectors.", scope=_PROJECTIONS)
    nonzeros: int = _setting(1, "count", whole(1, 256), "Non-zero entries in each index vector.", scope=_PROJECTIONS)
    alpha: float = _setting(
        0.0, "count", real(0, 1), "Non-zero entries are floor(U^-alpha).", scope=Scope(("pop",)), default_is_off=True
    )
    seed: int = _setting(0, "count", whole(0, 2**64 - 1), "Keys the hash of the index vectors, and training.")
    targets: WordList = _setting(None, "count", WORDS, "Only these words get vectors.", scope=_COUNT_MODELS)
    stop_contexts: WordList = _setting(
        None, "count", WORDS, "These words are not contexts.", scope=_COUNTING_WINDOWS, needs=_WINDOW
    )
    only_contexts: WordList = _setting(
        None, "count", WORDS, "Only these words are contexts.", scope=_COUNTING_WINDOWS, needs=_WINDOW
    )
    context_min_count: int | None = _setting(
        None, "count", whole(1), "Rarer words are not contexts.", scope=_COUNTING_WINDOWS, needs=_WINDOW
    )
    context_max_count: int | None = _setting(
        None, "count", whole(1), "Commoner words are not contexts.", scope=_COUNTING_WINDOWS, needs=_WINDOW
    )
    drop_top_contexts: int | None = _setting(
        None,
        "count",
        whole(0, 10**6),
        "So many commonest words are not contexts.",
        scope=_COUNTING_WINDOWS,
        needs=_WINDOW,
    )
    impact: float = _setting(
        0.003, "count", real(1e-9, 1), "isa: how much one co-occurrence changes a row.", scope=Scope(("isa",))
    )
    decay: float = _setting(
        100.0,
        "count",
        real(1e-9, 1e9),
        "isa: K in the share exp(-count / K) of a context's row.",
        scope=Scope(("isa",)),
    )

    min_count: int = _setting(5, "derive", whole(1), "Rarer words get no vector.")
    max_words: int | None = _setting(None, "derive", whole(1), "Only so many of the commonest words get vectors.")
    weighting: str = _setting(
        "root",
        "derive",
        choice("root ppmi pmi log none tf tf-idf bm25"),
        "How counts are weighted.",
        scope=_COUNT_MODELS,
    )
    smoothing: float = _setting(0.8, "derive", real(0, 1), "pmi, ppmi: the power of the contexts' counts.", needs=_PMI)
    shift: float = _setting(1.0, "derive", real(1e-6, 1e6), "pmi, ppmi: subtract the logarithm of this.", needs=_PMI)
    cycles: int = _setting(
        1, "derive", whole(1, 20), "rri: rounds from documents back to words.", scope=Scope(("rri",))
    )
    dim: int = _setting(
        300, "derive", whole(0, 4096), "Dimensions; more for a large text. 0 keeps the weighted rows, without SVD."
    )
    power: float | None = _setting(
        None, "derive", real(0, 1), "Vectors are U times Sigma to this power.", scope=_COUNT_MODELS, needs=_SVD
    )
    iterations: int | None = _setting(
        None, "derive", whole(2, 100), "Rounds of the randomised SVD.", scope=_COUNT_MODELS, needs=_SVD
    )
    recipe: int = _setting(
        1,
        "derive",
        whole(1, 3),
        "The edition of the default constants. 1 and 2 are to match older models.",
        new_default=3,
    )
    subwords: bool = _setting(True, "derive", SWITCH, "Blend in spelling, which also serves unseen words.")
    spelling: str = _setting(
        "mean",
        "derive",
        choice("ridge mean"),
        "How the vectors of character n-grams are found.",
        needs=_SUBWORDS,
        new_default="ridge",
    )
    spelling_share: float | None = _setting(
        None, "derive", real(0, 10), "How much spelling a common word takes. Default: 0.9 for ridge.", needs=_SUBWORDS
    )
    local_centring: float | None = _setting(
        None,
        "derive",
        real(0, 1),
        "Subtract this share of the centre of each word's cluster. Default: 0.3 for ridge.",
        needs=_SUBWORDS,
    )
    document_weights: str = _setting(
        "sif", "derive", choice("log sif mean length"), "How embed weights a document's words.", new_default="log"
    )
    counts: bool = _setting(True, "derive", SWITCH, "Keep the counts, which update, merge, refit and contexts need.")
    measure: str = _setting(
        "cosine", "derive", choice("cosine pearson kendall l1"), "The model's own measure of likeness."
    )

    epochs: int = _setting(
        5, "train", whole(1, 10_000), "Passes over the text, or over glove's counts (15).", scope=_TRAINED
    )
    learning_rate: float = _setting(0.05, "train", real(1e-9, 1e9), "The size of the first steps.", scope=_TRAINED)
    loss: str = _setting(
        "negative",
        "train",
        choice("negative softmax"),
        "skipgram: negative sampling, or the full softmax.",
        scope=_WORD2VEC,
    )
    negative: int = _setting(
        5, "train", whole(1, 100), "Negatives for each true context.", scope=_WORD2VEC, needs=_NEGATIVE_SAMPLING
    )
    negative_exponent: float = _setting(
        0.75,
        "train",
        real(-2, 2),
        "Negatives are drawn by frequency to this power.",
        scope=_WORD2VEC,
        needs=_NEGATIVE_SAMPLING,
    )
    sample: float = _setting(
        1e-4,
        "train",
        real(0, 1),
        "Thin out words of a higher relative frequency. A small text gets 0, which keeps all.",
        scope=_WORD2VEC,
    )
    warm_start: bool = _setting(
        False, "train", SWITCH, "Begin from the default model of the same text.", scope=_WORD2VEC
    )
    keep_init_words: bool = _setting(
        False, "train", SWITCH, "Keep the starting model's words that this text lacks, as they are.", scope=_TRAINED
    )
    racing: bool = _setting(
        False,
        "train",
        SWITCH,
        "Let threads race, as other tools do: quicker, but runs differ.",
        scope=_WORD2VEC,
        needs=_NEGATIVE_SAMPLING,
    )
    x_max: float = _setting(
        100.0,
        "train",
        real(1e-9, 1e9),
        "glove: the count that gets full weight; lower for less text.",
        scope=Scope(("glove",)),
    )

    def __post_init__(self) -> None:
        for name, declared in OPTIONS.items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    @property
    def adapts(self) -> bool:
        """Whether reading suits itself to each file, cell and token, as it does not under the first rules."""
        return self.rules > 1

    @property
    def mends_scripts(self) -> bool:
        """Whether variant spellings and spacings of Thai, Chinese and others are undone, as by the third rules."""
        return self.rules > 2

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with these values in place of its own."""
        return dataclasses.replace(self, **values)

    def of_stages(self, *stages: Stage) -> dict[str, Any]:
        """The settings of these stages, by name."""
        return {name: getattr(self, name) for name, declared in OPTIONS.items() if declared.stage in stages}


OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in dataclasses.fields(Settings)}


def partly_known(**known: Any) -> Settings:
    """The settings of another tool's vectors, where all but these are None."""
    settings = Settings()
    for name in OPTIONS:
        object.__setattr__(settings, name, known.get(name))
    return settings
