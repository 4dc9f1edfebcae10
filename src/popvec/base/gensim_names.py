"""What popvec calls the things that gensim's users will reach for. docs/gensim.md has the whole table."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from popvec.base.errors import SettingsError

P = ParamSpec("P")
R = TypeVar("R")

ATTRIBUTES = {
    "wv": "the model itself, as in model.similar(word) and model[word]",
    "most_similar": "model.similar(word, n, positive=, negative=)",
    "most_similar_cosmul": 'model.similar(positive=, negative=, combine="multiply")',
    "most_similar_to_given": "model.similar(word, 1, among=words)",
    "similar_by_word": "model.similar(word)",
    "similar_by_key": "model.similar(word)",
    "similar_by_vector": "model.similar(vector)",
    "n_similarity": "model.similarity(words, other_words)",
    "doesnt_match": "model.odd_one_out(words)",
    "rank_by_centrality": "model.by_centrality(words)",
    "distance": "1 - model.similarity(a, b)",
    "distances": "1 - model.similarities(word, others)",
    "closer_than": "model.similar(a, model.rank(a, b) - 1)",
    "get_vector": "model[word]",
    "get_mean_vector": 'model.embed([words], weights="mean")[0]',
    "get_index": "model.words.index(word)",
    "get_vecattr": "model.frequencies",
    "has_index_for": "word in model",
    "index_to_key": "model.words",
    "key_to_index": "model.words, which lists the rows' words",
    "vector_size": "model.dim",
    "save_word2vec_format": "model.export(path)",
    "evaluate_word_pairs": "popvec.evaluate(model, path)",
    "evaluate_word_analogies": "popvec.evaluate(model, path)",
    "build_vocab": "model.update(text)",
    "train": "model.update(text)",
}
ARGUMENTS = {
    "vector_size": "dim",
    "size": "dim",
    "workers": "threads",
    "iter": "epochs",
    "ns_exponent": "negative_exponent",
    "sg": 'method, as in method="skipgram"',
    "max_final_vocab": "max_words",
    "max_vocab_size": "max_words",
    "callbacks": "progress",
    "sentences": "the first argument",
    "corpus_file": "the first argument",
    "topn": "n",
    "restrict_vocab": "among",
}


def explaining_gensims_arguments(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse one of gensim's arguments with popvec's name for it."""

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        for name in ARGUMENTS.keys() & keywords.keys():
            raise SettingsError(f"{name!r} is gensim's name. In popvec it is {ARGUMENTS[name]}.", option=name)
        return function(*args, **keywords)

    return call
