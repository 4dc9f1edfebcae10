"""A view is declared by its parameters, as a study is. Its form is made from them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from popvec.explorer.panels import Shown
from popvec.explorer.query import Query
from popvec.studies.declaration import DICTIONARY, Parameter

Answer = Callable[[Query, dict[str, Any]], Shown]  # it takes the arguments that the form gave
DICTIONARY_BOX = Parameter(DICTIONARY, "Categories", "A category that is ticked can be named in place of a word.")


class View(NamedTuple):
    """It `needs` a "model", a "corpus", or a corpus with fields for a kind of box. One without a `title` is not listed.

    A parameter may be left empty if it has one of the `defaults`. Those that are `chosen` begin with the likeliest
    choice. A view that `is_long` waits its turn among others that are.
    """

    title: str
    question: str
    answer: Answer
    parameters: Mapping[str, Parameter]
    defaults: Mapping[str, Any] = {}
    needs: str = "model"
    chosen: tuple[str, ...] = ()
    is_long: bool = False

    def form(self) -> dict[str, Any]:
        """For the page."""
        takes_words = any(parameter.kind.box in ("word", "words") for parameter in self.parameters.values())
        parameters = {**self.parameters, **({"dictionary": DICTIONARY_BOX} if takes_words else {})}
        boxes = [
            {
                "name": name,
                "label": parameter.label,
                "help": parameter.help,
                "kind": parameter.kind.box,
                "needs": parameter.needs,
                "is_minor": parameter.minor,
                "is_required": name not in (*self.defaults, "dictionary"),
                "is_chosen": name in self.chosen,
                "default": self.defaults.get(name),
            }
            for name, parameter in parameters.items()
        ]
        form = {"title": self.title, "question": self.question, "boxes": boxes, "has_parts": self.needs != "model"}
        return form | {"takes_categories": "dictionary" in self.parameters}
