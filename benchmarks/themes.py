"""Themes, dictionaries and the report: beside people's labels, under placebos, and their time and memory."""

import csv
import io

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

import popvec
from benchmarks.bench import GB, Bench, median_run, run_popvec
from benchmarks.shipping import ENCODER, labelled
from popvec.text.sources.streams import zstd

LABELLED = {"banking77-train": "category", "stackoverflow": "tag"}
# Words that belong to each subject, as a language model judged them among the proposals.
SUBJECTS = {
    "climate,warming,emissions": "greenhouse gas gases temperature emitters emission emit carbon dioxide adaptation "
    "mitigation kyoto paris glasgow deforestation concentrations change",
    "nuclear,disarmament,weapons": "proliferation arsenal arsenals chemical weapon testing tests npt ctbt fissile arms "
    "stockpiling stockpiles biological bacteriological toxin",
    "hiv,malaria,disease": "aids tuberculosis infectious infected diseases influenza flu avian coronavirus pandemic "
    "pandemics epidemic endemic polio virus ebola fever communicable incurable diabetes antiretroviral",
}


def agreement(labels: list[str], found: popvec.Findings) -> float:
    """Documents that fit no theme count as one more."""
    return normalized_mutual_info_score(labels, [row.theme or 0 for row in found.assignments])


def beside_labels(bench: Bench) -> None:
    for name, field in LABELLED.items():
        texts, labels = labelled(bench, name, field)
        k, weighted = len(set(labels)), TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
        peers = (
            NMF(k, init="nndsvda", random_state=0).fit_transform(weighted).argmax(axis=1),
            KMeans(k, n_init=3, random_state=0).fit_predict(weighted),
        )
        nmf, k_means = (normalized_mutual_info_score(labels, peer) for peer in peers)
        own, chosen = agreement(labels, popvec.themes(texts, k=k)), popvec.themes(texts)
        bench.target(
            f"{name}: {own:.3f}, over NMF {nmf:.3f} and k-means {k_means:.3f}", own - max(nmf, k_means), least=0
        )
        bench.note(
            f"  the number that is chosen, where people have {k}", f"{len(chosen)}: {agreement(labels, chosen):.3f}"
        )
    texts, labels = labelled(bench, "banking77-train", "category")
    if not (bench.work / "banking").exists():
        popvec.extend(ENCODER, texts, output=bench.work / "banking")
    taught = agreement(labels, popvec.themes(texts, k=77, model=bench.work / "banking"))
    bench.target("banking77-train, with vectors taught by the encoder", taught, least=0.76)


def of_the_reviews(bench: Bench) -> None:
    found = popvec.themes(bench.options.data / "groups" / "reviews.csv.zst", by="Rating")
    by_rating = sorted(found, key=lambda row: row.mean)
    for row in by_rating:
        bench.note(f"{row.mean:.2f} stars, {row.share:.1%}, stability {row.stability:.2f}", ", ".join(row.words[:7]))
    lowest = {word for row in by_rating[: len(found) // 4] for word in row.words}
    of_fit, of_fabric = (
        {"unflattering", "boxy", "huge", "shapeless"},
        {"cheap", "material", "fabric", "shrunk", "thin"},
    )
    bench.check("The lowest quarter has themes of fit and of fabric", bool(lowest & of_fit and lowest & of_fabric))


def placebos(bench: Bench) -> None:
    for name, unit, text in (
        ("press", "senator", "text"),
        ("un", "country", "text"),
        ("reviews", "Clothing ID", "Review Text"),
    ):
        with zstd.open(bench.options.data / "groups" / f"{name}.csv.zst") as file:
            rows = list(csv.DictReader(io.TextIOWrapper(file, "utf-8", newline="")))
        units = sorted({row[unit] for row in rows})
        draws = np.random.default_rng(0).random((40, len(units))).argsort(axis=1) / len(units)
        sides = dict(zip(units, (draws < np.repeat([0.5, 0.15], 20)[:, None]).T))
        dealt = [{"text": row[text], unit: row[unit]} for row in rows]
        runs_with_findings = 0
        for run in range(len(draws)):
            records = (record | {"side": "ab"[int(sides[record[unit]][run])]} for record in dealt)
            runs_with_findings += any(row.significant for row in popvec.themes(records, by="side"))
        bench.target(f"{name}: of 40 runs with random groups, those with a finding", runs_with_findings, most=4)


def times(bench: Bench) -> None:
    data = bench.options.data
    sources = [data / "texts" / f"{name}.csv.zst" for name in LABELLED]
    sources += [data / "groups" / f"{name}.csv.zst" for name in ("reviews", "un")]
    for source in sources:
        runs = [(run_popvec("themes", source), bench.build("themes-model", source)) for _ in range(3)]
        own, build = (median_run(list(of_one)).seconds for of_one in zip(*runs))
        bench.target(f"{source.name}: themes ({own:.1f} s), against a build", own / build, most=4)
    run, build = (
        run_popvec("themes", bench.text("wiki-47"), "--memory", "1G"),
        bench.build("themes-model", bench.text("wiki-47")),
    )
    bench.target(f"wiki-47: themes ({run.seconds:.1f} s), against a build", run.seconds / build.seconds, most=4)
    bench.target("  its peak under --memory 1G, in GB", run.peak / GB, most=1)

    for name, by, last in (("reviews", "Rating", "compare"), ("un", "year", "change")):
        corpus, seconds = bench.work / "themes-corpus", []
        for studies in (["report"], ["describe", "themes", "keywords", last]):
            run_popvec("read", data / "groups" / f"{name}.csv.zst", "-o", corpus, "--force")
            page = "-o", bench.work / "page.html"
            seconds.append(sum(run_popvec(study, corpus, "--by", by, *page).seconds for study in studies))
        bench.target(f"{name}: report ({seconds[0]:.1f} s), against its studies", seconds[0] / seconds[1], most=1)


def proposals(bench: Bench) -> None:
    corpus = popvec.read(bench.options.data / "groups" / "un.csv.zst")
    for seeds, belonging in SUBJECTS.items():
        words = [row.word for row in popvec.dictionary(corpus, seeds).filter(is_seed=False)[:20]]
        bench.note(seeds, " ".join(words))
        bench.target("  of the first 20, those that belong", len(set(words) & set(belonging.split())), least=11)


PARTS = [beside_labels, of_the_reviews, placebos, times, proposals]
