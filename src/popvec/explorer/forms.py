"""A view is declared by its parameters, as a study is. Its form is made from them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from popvec.explorer.panels import Shown
from popvec.explorer.query import Query
from popvec.runtime.progress import Listener
from popvec.studies.declaration import Parameter

Answer = Callable[[Query, dict[str, Any], Listener], Shown]  # it takes the arguments that the form gave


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
        boxes = [
            {
                "name": name,
                "label": parameter.label,
                "help": parameter.help,
                "kind": parameter.kind.box,
                "needs": parameter.needs,
                "is_minor": parameter.minor,
                "is_required": name not in self.defaults,
                "is_chosen": name in self.chosen,
                "default": self.defaults.get(name),
            }
            for name, parameter in self.parameters.items()
        ]
        return {"title": self.title, "question": self.question, "boxes": boxes, "has_parts": self.needs != "model"}


def view_of_study(study: Any, title: str, answer: Answer, needs: str, required: str = "", **more: Any) -> View:
    """The form has each parameter that can come from one. The study may do without the one that is `required` here."""
    declared = study.study
    parameters = {name: parameter for name, parameter in declared.parameters.items() if parameter.kind.box}
    defaults = {name: value for name, value in declared.defaults.items() if name != required}
    return View(title, study.__doc__.partition("\n")[0], answer, parameters, defaults, needs, **more)
