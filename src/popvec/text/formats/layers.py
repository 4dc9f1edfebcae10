"""What a token is in an annotated corpus: its form, its lemma, or its lemma with its part of speech."""

# MEN writes -n, -v and -j. These are Universal Dependencies' tags, and the beginnings of Penn's and TreeTagger's.
_UNIVERSAL = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_PENN = {"NN": "n", "NP": "n", "VB": "v", "VH": "v", "VV": "v", "JJ": "j", "RB": "r"}
_NO_LEMMA = ("", "_", "<unknown>", "@card@", "@ord@")  # the last three are TreeTagger's


def token_of(layer: str, form: str, lemma: str, tag: str) -> str:
    """The token for this layer: the form, the lemma, or the lemma with its part of speech, like dog-n."""
    if layer == "form":
        return form
    if len(lemma) > 2 and lemma[0] == lemma[-1] == "|":  # the Corpus Workbench's set of candidates
        lemma = lemma.split("|")[1]
    if lemma in _NO_LEMMA or lemma == "|" != form:
        lemma = form
    if layer == "lemma" or tag in ("", "_"):
        return lemma
    return f"{lemma}-{_UNIVERSAL.get(tag) or _PENN.get(tag[:2]) or tag.lower()}"
