"""What is being explored: a model and, if it is given, its text."""

from dataclasses import dataclass, field
from typing import Any

import popvec
from popvec.explorer.query import flags
from popvec.options.keywords import given_settings
from popvec.options.paths import Names


@dataclass
class Subject:
    """`path` is the model's, as the user typed it; for a model that is not saved, the one that `saving` would write."""

    model: popvec.Model
    name: str
    path: str
    concordance: popvec.Concordance | None = None
    corpus: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # how the user asked for the text to be read
    saving: str | None = None  # the command that saves the model, if it is only in memory
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> popvec.Concordance:
        """The corpus, which has been read."""
        if self.concordance is None:
            raise popvec.SettingsError("This needs the text. Start the explorer with --corpus INPUT.")
        return self.concordance

    @property
    def source(self) -> Names:
        """The corpus, to be read again."""
        return Names(self.corpus if self.text else ())

    @property
    def reading(self) -> dict[str, Any]:
        """The options that read the corpus as the model's text was read, where they are not the defaults."""
        return self._differing("read")

    def text_flags(self, with_tokens: bool = False) -> list[Any]:
        """The corpus and how to read it, for a command. `with_tokens` is for one that takes no model."""
        options = self._differing("read", "tokenise") if with_tokens else self.reading
        lists = {name: ",".join(options[name]) + "," for name in ("stop_words",) if name in options}
        options.pop("phrases", None)  # a typed phrase is found without them
        return [*self.corpus, *flags(given_settings(options | lists))]

    def _differing(self, *stages: Any) -> dict[str, Any]:
        from popvec.model.options import build_settings

        usual, own = build_settings({}).of_stages(*stages), self.text.collection.settings.of_stages(*stages)
        resources = {name: value for name, value in self.options.items() if name in ("threads", "memory", "temp_dir")}
        return {name: value for name, value in own.items() if value != usual[name]} | resources
