"""project.yml and the configs, a few steps at a time on the tiny encoder."""

import bz2
import json
import shlex
import shutil
import zipfile

import numpy
import pytest
import spacy
from spacy.cli._util import parse_config_overrides
from spacy.cli.train import train
from spacy.tokens import DocBin

from benchmarks.paper.__main__ import main as run_paper
from benchmarks.paper.tasks import load_tasks
from spacy_container.dbpedia.building import build_index
from spacy_container.fewshot.model import portable_heads

from .dbpedia.servers import Scripted, serving
from .dbpedia.util import GRAPH, links, make_corrector, tagged
from .util import (
    EXAMPLES,
    ROOT,
    TEXT,
    assert_same_entities,
    code_blocks,
    invoke,
    make_pipeline,
    run,
)

TEXTS = (ROOT / "assets/garden/unseen.txt").read_text().splitlines()


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    shutil.copytree(
        ROOT / "assets", tmp_path / "assets", ignore=shutil.ignore_patterns("downloads")
    )
    return tmp_path


def run_workflow(project, name, variables):
    options = [x for key, value in variables.items() for x in (f"--vars.{key}", value)]
    run("-m", "spacy", "project", "run", name, project, *options)


def test_all(project, tiny):
    run_workflow(project, "all", {"encoder": tiny, "steps": 4, "eval_frequency": 2})
    scores = json.loads((project / "metrics/test.json").read_text())
    assert set(scores["ents_per_type"]) == {"PEST", "PLANT", "TOOL"}

    nlp = spacy.load(project / "training/tagger")
    assert nlp.get_pipe("transformer").listening_components == ["container_ner"]
    texts = [*TEXTS, "Aphids have covered my roses."]
    shutil.rmtree(project / "corpus")
    assert len(DocBin(docs=nlp.pipe(texts), store_user_data=True).to_bytes()) < 5000

    [wheel] = project.glob("packages/*/dist/*.whl")
    zipfile.ZipFile(wheel).extractall(project / "unpacked")
    metadata = (project / "unpacked/en_garden-0.1.0.dist-info/METADATA").read_text()
    assert "Requires-Dist: spacy_container" in metadata.replace("-container", "_container")
    packaged = spacy.load(project / "unpacked/en_garden/en_garden-0.1.0")
    assert_same_entities(nlp.pipe(texts), packaged.pipe(texts))
    doc = packaged.get_pipe("dbpedia_corrector")(tagged(packaged, "[Tulips](PLANT) grow."))
    assert links(doc) == ["Tulip"]


def test_bbcd(project, tiny, translators):
    (project / "a.conll").write_text(
        "-DOCSTART- -X- -X- O\n\nObama NNP B-NP B-PER\nleft VBD B-VP O\n\n"
        "In IN B-PP O\nBerlin NNP B-NP B-LOC\n"
    )
    build_index([GRAPH], project / "graph.db", progress=False)
    variables = dict.fromkeys(("bbcd.train", "bbcd.dev", "bbcd.test"), "a.conll")
    variables |= dict.fromkeys(("bbcd.there", "bbcd.back"), translators["marian"])
    run_workflow(project, "bbcd", {**variables, "encoder": tiny, "index": "graph.db"})
    assert len((project / "corpus/pairs.jsonl").read_text("utf-8").splitlines()) == 2
    for name in ("bbc", "bbcd"):
        assert json.loads((project / f"metrics/{name}.json").read_text())["ents_f"] == 1

    [wheel] = project.glob("packages/*/dist/*.whl")
    zipfile.ZipFile(wheel).extractall(project / "unpacked")
    shutil.rmtree(project / "training")
    nlp = spacy.load(project / "unpacked/en_shipping/en_shipping-0.1.0")
    assert nlp.get_pipe("transformer").listening_components == ["bilstm_crf_ner"]
    assert links(nlp("Obama left")) == ["Barack_Obama"]


def test_distill(project, saved):
    (project / "texts.txt").write_text(f"{TEXT}\n" * 60)
    (project / "a.txt").write_text(EXAMPLES[0])
    (project / "b.txt").write_text(EXAMPLES[1])
    variables = {"distill.teacher": saved, "distill.texts": "texts.txt"}
    run_workflow(project, "distill", {**variables, "support": "a.txt", "test": "b.txt"})
    for role in ("teacher", "student"):
        assert json.loads((project / f"metrics/{role}.json").read_text())["ents_f"] == 1
    assert spacy.load(project / "training/student/model-last").pipe_names == ["tok2vec", "ner"]


def test_the_dbpedia_workflow_fetches_and_indexes(project):
    class Mirror(Scripted):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            compress = bz2.compress if self.path.endswith(".bz2") else bytes
            self.wfile.write(compress(GRAPH.read_bytes()))

    with serving(Mirror) as mirror:
        urls = {"dbpedia.mirror": mirror.url, "dbpedia.ontology": f"{mirror.url}/a.ttl"}
        run_workflow(project, "dbpedia", urls)
    nlp = make_corrector(index=str(project / "corpus/dbpedia.db"))
    assert links(nlp(tagged(nlp, "[Obama](PER)"))) == ["Barack_Obama"]


def test_an_exported_adapter_is_the_trained_encoder(project, tiny):
    sentences = (ROOT / "assets/shipping/train.txt").read_text()
    (project / "corpus.txt").write_text(sentences * 6)
    build_index([GRAPH], project / "corpus/dbpedia.db", progress=False)
    variables = {"base": tiny, "steps": 30, "few_nerd": "corpus.txt", "multiconer": "corpus.txt"}
    run_workflow(project, "adapter", {f"adapter.{k}": v for k, v in variables.items()})

    trained = spacy.load(project / "training/adapter-en/model-last")
    source = trained.get_pipe("container_ner")
    adapter = str(project / "training/en.safetensors")
    _, ner = make_pipeline(adapter)
    _, untrained = make_pipeline(tiny)
    # Not the entities: a random encoder leaves ties, which the file's half precision can tip.
    doc = trained.make_doc(sentences)
    wanted, exported, base = (next(x._link.encode([doc])).vectors for x in (source, ner, untrained))
    assert abs(exported - wanted).max() < 1e-3 < 0.05 < abs(base - wanted).max()
    heads = portable_heads(ner.model)
    for name, weights in portable_heads(source.model).items():
        assert weights.any() and weights == pytest.approx(heads[name], abs=2e-3)


def test_the_gpu_config_trains(project, tiny):
    corpus = project / "a.spacy"
    run(
        "-m",
        "spacy",
        "container",
        "convert",
        project / "assets/shipping/dev.txt",
        "--output",
        corpus,
    )
    overrides = {"paths.train": str(corpus), "paths.dev": str(corpus), "paths.encoder": tiny}
    train(
        project / "configs/gpu.cfg",
        project / "out",
        overrides={**overrides, "training.max_steps": 2},
    )
    assert "VESSEL" in spacy.load(project / "out/model-last").get_pipe("container_ner").labels


def test_the_papers_experiments(tiny, tmp_path, monkeypatch, capsys):
    words = ["warfarin", "in", "Lyon", "today"]
    tags = ["other-medical", "O", "location-GPE", "O"]
    part = {"word": [[word.lower() for word in words]], "label": [["O", *tags[1:]]]}
    folder = tmp_path / "few-nerd/episode-data/intra"
    folder.mkdir(parents=True)
    for name in ("5_1", "5_5", "10_1", "10_5"):
        (folder / f"test_{name}.jsonl").write_text(json.dumps({"support": part, "query": part}))
    rows = [f"{word} {tag}" for word, tag in zip(words, tags, strict=True)]
    (tmp_path / "all.txt").write_text("\n".join([*rows, "", *rows[:3]]))

    [task] = load_tasks("intra", tmp_path, tmp_path / "all.txt", 1)
    assert [(x.text, x.spans) for x in task.source] == [("warfarin in lyon", [(0, 8, tags[0])])]
    monkeypatch.chdir(ROOT)
    for step in ("train", "score"):
        options = [tmp_path, tmp_path / "all.txt", "--encoder", tiny, "--output", tmp_path / "out"]
        monkeypatch.setattr("sys.argv", ["", step, "intra", *map(str, options)])
        run_paper()
    table = capsys.readouterr().out
    assert "| CONTaiNER | 100.0 | 100.0 | 100.0 | 100.0 |" in table
    for system in ("Proto", "StructShot", "Points, cosine", "CONTaiNER, first 50, tuned"):
        assert f"| {system} |  | 100.0 |  |  |" in table


@pytest.mark.parametrize(
    "overrides", [[], *map(shlex.split, code_blocks("docs/supervised.md", "text")[0].splitlines())]
)
def test_the_baselines_with_no_transformer_learn(overrides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke("convert", ROOT / "assets/shipping/dev.txt", "--output", "a.spacy")
    vectors = spacy.blank("en")
    vectors.vocab.set_vector("The", numpy.ones(4, dtype="f"))
    vectors.to_disk("glove")
    options = ["--paths.train", "a.spacy", "--paths.dev", "a.spacy", *overrides]
    options += ["--training.max_steps", "41", "--training.eval_frequency", "40"]
    train(ROOT / "configs/bilstm.cfg", "out", overrides=parse_config_overrides(options))
    assert spacy.load("out/model-best").meta["performance"]["ents_f"] > 0.9
