import csv
import json
import shutil
from pathlib import Path

import pytest
from helpers import TOPICS, dated, topic_of, topical_texts, write_lines
from sklearn.metrics import adjusted_rand_score

import popvec
from popvec.corpus.passages import Passage
from popvec.runtime.workspace import Workspace
from popvec.uses.encoder import Encoder


@pytest.mark.parametrize("merged", [["kettle", "stable"], ["kettle", "stable", "brakes"]])
def test_a_word_made_of_several_gets_a_sense_for_each(merged):
    texts = [" ".join("bank" if word in merged else word for word in text.split()) for text in topical_texts(1500)]
    found = popvec.senses(texts, "bank")
    assert len(found) == len(merged) and sum(row.share for row in found) == pytest.approx(1)
    assert (
        adjusted_rand_score([topic_of(texts[use.document]) for use in found.uses], [use.sense for use in found.uses])
        > 0.9
    )
    for row in found:
        topic = topic_of(" ".join(row.neighbours))
        assert len(row.neighbours) == 5 and set(row.neighbours) <= set(TOPICS[topic])
        assert [topic_of(passage.text) for passage in row.passages] == [topic] * 3
    assert [row.uses for row in found] == sorted((row.uses for row in found), reverse=True)
    assert len(popvec.senses(texts, "bank", k=5)) == 5


def test_the_command_gives_shares_by_period_and_every_use(cli, saved):
    records = [{"year": 1800, "text": "mouse"}, {"year": 1900, "text": ""}, {"year": 1900, "text": "mouse"}, *dated()]
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    call = "senses", "in.jsonl", "--word", "mouse", "-k", 2, "--model", saved, "--where", "year>=1900"
    result = cli(*call, "--by", "year", "--period", 30, "--uses", "uses.csv", "--json")
    shares = [list(row["shares"].values()) for row in result.json]
    assert list(result.json[0]["shares"]) == ["1900-1929", "1930-1959"] and "1 use got no sense" in result.err
    assert shares == [pytest.approx([1, 0], abs=0.03), pytest.approx([0, 1], abs=0.03)]

    uses = list(csv.DictReader(Path("uses.csv").read_text().splitlines()))
    tokens = [record["text"].lower().split() for record in records]
    expected = [(n, at) for n, words in enumerate(tokens) for at, word in enumerate(words) if word == "mouse" and n]
    assert [(int(use["document"]), int(use["position"])) for use in uses] == expected
    assert list(uses[0]) == ["document", "position", "sense"] and [use["sense"] for use in uses].count("") == 1
    assert "mouse, sense 2:" in cli(*call).out
    assert cli("senses", "in.jsonl", "--word", "moose").failed("not in the text", "mouse")


def test_very_few_uses_give_what_they_can_with_a_note(caplog):
    found = popvec.senses([*topical_texts(100), "tea zebra cup", "tea zebra cup"], "zebra", k=3)
    assert [(row.sense, row.uses) for row in found] == [(1, 2)] and "too few" in caplog.text and "not 3" in caplog.text


def test_an_encoder_gives_the_mean_of_its_layers_at_the_words_pieces(encoder):
    from transformers import AutoModel, AutoTokenizer

    texts = ["tea Bank cup", "the dog of a horse bank", "tea " * 40 + "bank" + " cup" * 40]
    passages = [
        Passage(text, text[at : at + 4], "", at, at + 4) for text in texts for at in [text.lower().index("bank")]
    ]
    with Workspace() as workspace:
        vectors = Encoder(encoder).encode(passages, workspace)
    model, cutter = AutoModel.from_pretrained(encoder), AutoTokenizer.from_pretrained(encoder)
    for text, first, vector in zip(texts, (1, 5), vectors):
        layers = model(input_ids=cutter(text, return_tensors="pt").input_ids, output_hidden_states=True).hidden_states
        expected = sum(layer[0, first : first + 2].mean(dim=0) for layer in layers) / len(layers)
        assert vector == pytest.approx(expected.detach().numpy(), abs=1e-5)
    assert vectors[2].any()  # too long for the model, and so cut around its word


def test_senses_by_an_encoder_are_of_a_sample_of_the_uses(encoder, cli):
    texts = [text.replace("kettle", "bank").replace("stable", "bank") for text in topical_texts(1500)]
    write_lines(Path("in.txt"), texts)
    found = popvec.senses("in.txt", "bank", encoder=encoder, k=2, sample=200)
    uses = [use for use in found.uses if use.sense]
    assert 160 < len(uses) < 240 < len(found.uses) and f"{len(uses)} of the" in found.notes[0]
    assert adjusted_rand_score([topic_of(texts[use.document]) for use in uses], [use.sense for use in uses]) > 0.8
    assert encoder.name in found.methods()
    result = cli("senses", "in.txt", "--word", "bank", "--encoder", encoder, "-k", 2, "--sample", 200, "--json")
    assert result.json == found.records() and "Encoding" in result.err


@pytest.mark.parametrize(
    ("removed", "phrase"),
    [("*.safetensors", "no weights as safetensors"), ("token*", "tokeniser"), ("config*", "loaded")],
)
def test_an_encoder_that_cannot_serve_is_refused_before_any_text_is_read(encoder, cli, removed, phrase):
    for file in list(Path(shutil.copytree(encoder, "own")).glob(removed)):
        file.unlink()
    assert cli("senses", "absent.txt", "--word", "bank", "--encoder", "own").failed("The encoder own", phrase)


def test_an_encoders_own_code_is_never_run_and_a_wrong_name_is_an_error(encoder, cli, corpus, monkeypatch):
    folder = Path(shutil.copytree(encoder, "own"))
    (folder / "mine.py").write_text("open('ran', 'w')")
    own_kind = {"model_type": "mine", "auto_map": {"AutoModel": "mine.Model", "AutoConfig": "mine.Config"}}
    (folder / "config.json").write_text(json.dumps(own_kind))
    assert cli("senses", corpus, "--word", "tea", "--encoder", "own").failed("cannot be loaded")
    assert not Path("ran").exists()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert cli("senses", corpus, "--word", "tea", "--encoder", "no/such").failed("no such folder")


def test_an_encoder_whose_weights_do_not_all_load_is_refused(encoder, cli, corpus):
    from safetensors.numpy import load_file, save_file

    (file,) = Path(shutil.copytree(encoder, "own")).glob("*.safetensors")
    renamed = {name.replace("attention", "own_kind"): weights for name, weights in load_file(file).items()}
    save_file(renamed, file, {"format": "pt"})
    assert cli("senses", corpus, "--word", "tea", "--encoder", "own").failed("weights did not load")


def test_an_encoder_without_a_longest_text_serves(encoder, cli, corpus):
    from transformers import XLNetConfig, XLNetModel

    shutil.copytree(encoder, "own")
    XLNetModel(XLNetConfig(vocab_size=500, d_model=8, n_layer=1, n_head=1, d_inner=8)).save_pretrained("own")
    assert len(cli("senses", corpus, "--word", "tea", "--encoder", "own", "-k", 2, "--json").json) == 2
