"""word2vec and GloVe against their peers, the warm start, and every method on one corpus."""

from benchmarks.bench import GB, Bench, Run, folder_bytes


def _note(bench: Bench, name: str, run: Run) -> dict[str, float]:
    size = folder_bytes(bench.work / name) / GB
    bench.note(f"popvec {name}", f"{run.seconds:.1f} s, {run.peak / GB:.2f} GB, {size:.2f} GB on disk")
    return bench.note_scores("  scores", bench.work / name)


def _against(bench: Bench, method: str, peer_name: str, times: float, *flags: object) -> None:
    run, peer = bench.build(method, bench.text("wiki-16"), "--method", method, *flags), bench.peer(peer_name)
    ours = _note(bench, method, run)
    bench.note(f"The peer, {peer_name}", peer.summary)
    bench.target("Times faster", peer.seconds / run.seconds, least=times)
    if peer.is_whole:
        theirs = bench.note_scores("  its scores", peer.vectors)
        for name in ("mean", "analogies"):
            bench.target(f"Our {name}, less its", ours[name] - theirs[name], least=-0.01)


def skipgram(bench: Bench) -> None:
    _against(bench, "skipgram", "skip-gram", 3)


def cbow(bench: Bench) -> None:
    _against(bench, "cbow", "CBOW", 2)


def glove(bench: Bench) -> None:
    _against(bench, "glove", "GloVe", 3, "--epochs", 5)


def racing(bench: Bench) -> None:
    for method in ("skipgram", "cbow"):
        call = "one-epoch", bench.text("wiki-16"), "--method", method, "--epochs", 1
        repeatable, quick = (bench.build(*call, *flags).json["seconds"]["Training"] for flags in ([], ["--racing"]))
        bench.note(f"{method}, one epoch: repeatable; --racing", f"{repeatable:.1f} s; {quick:.1f} s")


def memory(bench: Bench) -> None:
    """Memory does not grow with the epochs, so one is run. gensim's two methods have the same arrays."""
    peer = bench.peer("CBOW", "wiki-47", epochs=1)
    for method in ("skipgram", "cbow"):
        run = bench.build("one-epoch", bench.text("wiki-47"), "--method", method, "--epochs", 1)
        bench.note(f"{method}; gensim", f"{run.peak / GB:.2f} GB; {peer.peak / GB:.2f} GB")
        bench.target("Their ratio", run.peak / peer.peak, most=2)
    run = bench.build("one-epoch", bench.text("wiki-47"), "--method", "glove", "--epochs", 1, "--memory", "1G")
    bench.target("glove with --memory 1G, GiB", run.peak / 2**30, most=1)


def warm_start(bench: Bench) -> None:
    flags = "--method", "skipgram", "--warm-start", "--epochs", 1, "--learning-rate", 0.025, "--subwords"
    _note(bench, "warm", bench.build("warm", bench.text("wiki-47"), *flags))
    bench.note_scores("  without subwords", bench.work / "warm", plain=True)


def other_methods(bench: Bench) -> None:
    for method in ("glove", "count", "lsa", "ri", "rri", "isa", "rmi"):
        scores = _note(bench, method, bench.build(method, bench.text("wiki-16"), "--method", method))
        if method == "glove":
            bench.target("  its similarity", scores["mean"], least=0.425, goal=0.45)


PARTS = [skipgram, cbow, glove, racing, memory, warm_start, other_methods]
