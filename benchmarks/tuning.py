"""The search behind --preset paper-tuned, on MEN's development pairs only."""

import popvec
from benchmarks.bench import Bench

COUNTING = [
    {"width": 5000, "nonzeros": 2},
    {"width": 20000, "nonzeros": 1},
    {"width": 20000, "nonzeros": 2, "drop_top_contexts": 100},
    {"width": 20000, "nonzeros": 1, "drop_top_contexts": 100},
    {"width": 20000, "nonzeros": 1, "drop_top_contexts": 100, "context_min_count": 20},
]
SCALING = [{"smoothing": 0.75}, {"smoothing": 0.75, "shift": 2}]


def paper_tuned(bench: Bench) -> None:
    for counting in COUNTING:
        model = popvec.build(bench.text("wiki-47"), preset="paper", **counting)
        for scaling in [{}, *SCALING]:
            score = bench.score(model.refit(**scaling) if scaling else model, "MEN_dataset_lemma_form.dev")
            bench.note(f"{score:.3f}", counting | scaling)


PARTS = [paper_tuned]
