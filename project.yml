title: "Named-entity recognition with spacy_container"
description: >-
  `all` builds a tagger from a few examples, and `bbcd` one from a labelled corpus. Both add the
  DBpedia corrector, evaluate and package. docs/training.md and docs/supervised.md explain them.

vars:
  name: "garden"
  version: "0.1.0"
  lang: "en"
  config: "configs/cpu.cfg"
  gpu_id: -1
  # A Hugging Face name, a folder or an adapter file. "null" is the default for the language.
  encoder: "null"
  steps: 40
  eval_frequency: 20
  # The source corpus, with labels of its own.
  train: "assets/shipping/train.txt"
  dev: "assets/shipping/dev.txt"
  # The labels to learn.
  support: "assets/garden/support.txt"
  test: "assets/garden/test.txt"
  # The graph that the corrector uses. After the `dbpedia` workflow, set it to corpus/dbpedia.db.
  index: "corpus/sample.db"
  dbpedia:
    mirror: "https://downloads.dbpedia.org/repo/dbpedia"
    release: "2022.12.01"
    ontology: "https://raw.githubusercontent.com/dbpedia/ontology-tracker/5e1e07130865267df26e653542751176ddcaec4d/databus/dbpedia/ontology/dbo-snapshots/dbo-snapshots.ttl"
  distill:
    teacher: "training/tagger"
    # Unlabelled text like that which the student will tag: thousands of sentences, or more.
    texts: "assets/garden/unseen.txt"
    epochs: 10
  # Supervised training, as described in docs/supervised.md.
  bbcd:
    name: "shipping"
    train: "assets/shipping/train.txt"
    dev: "assets/shipping/dev.txt"
    test: "assets/shipping/test.txt"
    steps: 60
    eval_frequency: 20
    # The most sentences of `train` to back-translate. 0 is all.
    sentences: 2000
    # One model serves both ways here. "null" is the command's default, a pair of Marian models.
    there: "google/flan-t5-base"
    back: "google/flan-t5-base"
    via: "null"
  # The recipe of the shipped adapters.
  adapter:
    name: "en"
    base: "distilbert/distilroberta-base"
    steps: 1890
    few_nerd_sentences: 11200
    multiconer_sentences: 5600
    open_types: "assets/open-types"
    index: "corpus/dbpedia.db"
    few_nerd: "assets/downloads/supervised/dev.txt"
    multiconer: "assets/downloads/multiconer-en-train.conll"
  # The paper's experiments, as described in docs/benchmarks.md.
  paper:
    corpora: "corpus/benchmark"
    source: "assets/downloads/supervised/dev.txt"
    options: "--encoder distilbert/distilroberta-base"

directories: ["assets", "configs", "corpus", "metrics", "packages", "training"]

assets:
  - dest: "assets/shipping/train.txt"
    description: "Source training sentences, model-labelled"
  - dest: "assets/shipping/dev.txt"
    description: "Source development sentences, model-labelled"
  - dest: "assets/garden/support.txt"
    description: "Examples of the labels to learn, model-labelled"
  - dest: "assets/garden/test.txt"
    description: "Test sentences for those labels, model-labelled"
  - dest: "assets/dbpedia/sample.ttl"
    description: "A small graph in DBpedia's vocabulary"
  - dest: "assets/downloads/few-nerd-supervised.zip"
    url: "https://cloud.tsinghua.edu.cn/f/c1f71c011d6b461786bc/?dl=1"
    description: "Few-NERD (Ding et al., 2021), CC BY-SA 4.0"
    extra: true
  - dest: "assets/downloads/multiconer-en-train.conll"
    url: "https://huggingface.co/datasets/MultiCoNER/multiconer_v2/resolve/4be2d62c912977ee26ed14d2553a4fe17ca3d980/EN-English/en_train.conll"
    description: "MultiCoNER v2, English (Fetahu et al., 2023), CC BY 4.0"
    extra: true

workflows:
  all: [convert, train, index, learn, evaluate, package]
  bbcd: [convert-bbc, backtranslate, pretrain, train-bbc, index, add-corrector, evaluate-bbcd, package-bbcd]
  distill: [tag-texts, train-student, compare-student]
  dbpedia: [fetch-dbpedia, index-dbpedia]
  adapter: [convert-adapter, train-adapter, export-adapter]
  intra: [train-intra, score-intra]
  inter: [train-inter, score-inter]
  transfer: [train-transfer, score-transfer]
  extension: [train-extension, score-extension]

# The convert steps list no files, and so always run: Weasel joins neighbouring variables in a list.
commands:
  - name: convert
    help: "Convert the source corpus and the test set"
    script:
      - 'python -m spacy container convert "${vars.train}" --output corpus/train.spacy --lang ${vars.lang}'
      - 'python -m spacy container convert "${vars.dev}" --output corpus/dev.spacy --lang ${vars.lang}'
      - 'python -m spacy container convert "${vars.test}" --output corpus/test.spacy --lang ${vars.lang}'

  - name: train
    help: "Train the encoder on the source corpus"
    script:
      - >-
        python -m spacy train "${vars.config}" --output training/source --gpu-id ${vars.gpu_id}
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --paths.encoder "${vars.encoder}" --nlp.lang ${vars.lang}
        --training.max_steps ${vars.steps} --training.eval_frequency ${vars.eval_frequency}
    deps: ["${vars.config}", corpus/train.spacy, corpus/dev.spacy]
    outputs: [training/source/model-best]

  - name: index
    help: "Index the sample graph"
    script:
      - "python -m spacy container index assets/dbpedia/sample.ttl --output corpus/sample.db"
    deps: [assets/dbpedia/sample.ttl]
    outputs: [corpus/sample.db]

  - name: learn
    help: "Learn the new labels from the support file, and add the corrector"
    script:
      - 'python -m spacy container learn "${vars.support}" --model training/source/model-best --index "${vars.index}" --output training/tagger'
    deps: ["${vars.support}", training/source/model-best, "${vars.index}"]
    outputs: [training/tagger]

  - name: evaluate
    help: "Score the tagger on the test set"
    script:
      - "python -m spacy evaluate training/tagger corpus/test.spacy --output metrics/test.json --gpu-id ${vars.gpu_id}"
    deps: [training/tagger, corpus/test.spacy]
    outputs: [metrics/test.json]

  - name: package
    help: "Build a wheel of the tagger"
    script:
      - "python -m spacy package training/tagger packages --name ${vars.name} --version ${vars.version} --build wheel --force"
    deps: [training/tagger]
    outputs_no_cache: ["packages/${vars.lang}_${vars.name}-${vars.version}/dist"]

  - name: convert-bbc
    help: "Convert the labelled corpus"
    script:
      - 'python -m spacy container convert "${vars.bbcd.train}" --output corpus/bbc/train.spacy --lang ${vars.lang}'
      - 'python -m spacy container convert "${vars.bbcd.dev}" --output corpus/bbc/dev.spacy --lang ${vars.lang}'
      - 'python -m spacy container convert "${vars.bbcd.test}" --output corpus/bbc/test.spacy --lang ${vars.lang}'

  # It lists no outputs, and so always runs: it carries on where it stopped.
  - name: backtranslate
    help: "Pair the training sentences with their back-translations"
    script:
      - >-
        python -m spacy container backtranslate corpus/bbc/train.spacy --output corpus/pairs.jsonl
        --lang ${vars.lang} --limit ${vars.bbcd.sentences} --gpu-id ${vars.gpu_id}
        --there "${vars.bbcd.there}" --back "${vars.bbcd.back}" --via ${vars.bbcd.via}

  - name: pretrain
    help: "Tune the encoder on those pairs"
    script:
      - >-
        python -m spacy container pretrain corpus/pairs.jsonl --texts corpus/bbc/train.spacy
        --output training/wcl --encoder "${vars.encoder}" --lang ${vars.lang} --gpu-id ${vars.gpu_id}
    deps: [corpus/pairs.jsonl, corpus/bbc/train.spacy]
    outputs: [training/wcl]

  - name: train-bbc
    help: "Train that encoder with a BiLSTM and a CRF"
    script:
      - >-
        python -m spacy train configs/bbc.cfg --output training/bbc --gpu-id ${vars.gpu_id}
        --paths.train corpus/bbc/train.spacy --paths.dev corpus/bbc/dev.spacy
        --paths.encoder training/wcl --nlp.lang ${vars.lang}
        --training.max_steps ${vars.bbcd.steps} --training.eval_frequency ${vars.bbcd.eval_frequency}
    deps: [configs/bbc.cfg, training/wcl, corpus/bbc/train.spacy, corpus/bbc/dev.spacy]
    outputs: [training/bbc/model-best]

  - name: add-corrector
    help: "Add the corrector to the trained tagger"
    script:
      - 'python -m spacy container add-corrector training/bbc/model-best --index "${vars.index}" --output training/bbcd'
    deps: [training/bbc/model-best, "${vars.index}"]
    outputs: [training/bbcd]

  - name: evaluate-bbcd
    help: "Score the tagger on the test set, without and with the corrector"
    script:
      - "python -m spacy evaluate training/bbc/model-best corpus/bbc/test.spacy --output metrics/bbc.json --gpu-id ${vars.gpu_id}"
      - "python -m spacy evaluate training/bbcd corpus/bbc/test.spacy --output metrics/bbcd.json --gpu-id ${vars.gpu_id}"
    deps: [training/bbcd, corpus/bbc/test.spacy]
    outputs: [metrics/bbc.json, metrics/bbcd.json]

  - name: package-bbcd
    help: "Build a wheel of the tagger with its corrector"
    script:
      - "python -m spacy package training/bbcd packages --name ${vars.bbcd.name} --version ${vars.version} --build wheel --force"
    deps: [training/bbcd]
    outputs_no_cache: ["packages/${vars.lang}_${vars.bbcd.name}-${vars.version}/dist"]

  - name: tag-texts
    help: "Tag unlabelled text with the teacher, and add the marked examples"
    script:
      - 'python -m spacy container tag "${vars.distill.texts}" --model "${vars.distill.teacher}" --output corpus/distill/tagged.spacy'
      - 'python -m spacy container convert "${vars.support}" --output corpus/distill/marked.spacy --lang ${vars.lang}'

  - name: train-student
    help: "Train spaCy's small CNN on the teacher's output"
    script:
      - "python -m spacy init config training/student.cfg --lang ${vars.lang} --pipeline ner --optimize efficiency --force"
      - >-
        python -m spacy train training/student.cfg --output training/student --gpu-id ${vars.gpu_id}
        --paths.train corpus/distill --paths.dev corpus/distill/marked.spacy
        --training.max_epochs ${vars.distill.epochs} --training.patience 0 --training.max_steps 0

  - name: compare-student
    help: "Print the teacher's and the student's F1 and speed on the test set"
    script:
      - 'python -m spacy container convert "${vars.test}" --output corpus/test.spacy --lang ${vars.lang}'
      - 'python -m spacy evaluate "${vars.distill.teacher}" corpus/test.spacy --output metrics/teacher.json --gpu-id ${vars.gpu_id}'
      - "python -m spacy evaluate training/student/model-last corpus/test.spacy --output metrics/student.json --gpu-id ${vars.gpu_id}"

  - name: fetch-dbpedia
    help: "Download DBpedia's English dumps and its ontology"
    script:
      - >-
        python -m spacy project assets assets/dbpedia --vars.mirror ${vars.dbpedia.mirror}
        --vars.release ${vars.dbpedia.release} --vars.ontology ${vars.dbpedia.ontology}

  - name: index-dbpedia
    help: "Index those dumps"
    script:
      - >-
        python -m spacy container index --output corpus/dbpedia.db
        assets/dbpedia/downloads/ontology.ttl assets/dbpedia/downloads/labels.ttl.bz2
        assets/dbpedia/downloads/instance-types.ttl.bz2 assets/dbpedia/downloads/redirects.ttl.bz2
        assets/dbpedia/downloads/disambiguations.ttl.bz2
    deps: [assets/dbpedia/downloads]
    outputs_no_cache: [corpus/dbpedia.db]

  - name: unpack
    help: "Unpack Few-NERD, after `spacy project assets --extra`"
    script:
      - "python -m zipfile -e assets/downloads/few-nerd-supervised.zip assets/downloads"
    deps: [assets/downloads/few-nerd-supervised.zip]
    outputs: [assets/downloads/supervised]

  # A doc is a batch here: sentences that were all marked for the same labels.
  - name: convert-adapter
    help: "Draw the adapter's training data from Few-NERD, MultiCoNER and the open-type sentences"
    script:
      - 'python -m spacy container convert "${vars.adapter.few_nerd}" --output corpus/adapter/train/few-nerd.spacy --limit ${vars.adapter.few_nerd_sentences} --join 16 --subtypes "${vars.adapter.index}"'
      - 'python -m spacy container convert "${vars.adapter.multiconer}" --output corpus/adapter/train/multiconer.spacy --limit ${vars.adapter.multiconer_sentences} --join 16'
      - "python -m spacy container convert ${vars.adapter.open_types} --output corpus/adapter/train/open-types.spacy --join 12"
      - "python -m spacy container convert assets/garden/test.txt --output corpus/adapter/dev.spacy"

  - name: train-adapter
    help: "Train a low-rank change to a hub encoder"
    script:
      - >-
        python -m spacy train "${vars.config}" --output training/adapter-${vars.adapter.name}
        --gpu-id ${vars.gpu_id} --paths.train corpus/adapter/train --paths.dev corpus/adapter/dev.spacy
        --paths.support assets/garden/support.txt --paths.descriptions assets/descriptions.json
        --paths.encoder "${vars.adapter.base}" --components.transformer.model.lora_rank 16
        --training.batcher.batcher.size 1 --training.max_steps ${vars.adapter.steps}
        --training.optimizer.learn_rate.initial_rate 0.0012
    deps: ["${vars.config}", corpus/adapter]
    outputs: ["training/adapter-${vars.adapter.name}/model-last"]

  - name: export-adapter
    help: "Export that change as an adapter file"
    script:
      - "python -m spacy container export-adapter training/adapter-${vars.adapter.name}/model-last --output training/${vars.adapter.name}.safetensors"
    deps: ["training/adapter-${vars.adapter.name}/model-last"]
    outputs: ["training/${vars.adapter.name}.safetensors"]

  - name: train-intra
    help: "Train the encoders for Few-NERD INTRA"
    script:
      - 'python -m benchmarks.paper train intra "${vars.paper.corpora}" "${vars.paper.source}" --recipes default paper ${vars.paper.options}'

  - name: score-intra
    help: "Score them on Few-NERD INTRA"
    script:
      - 'python -m benchmarks.paper score intra "${vars.paper.corpora}" "${vars.paper.source}" --recipes default paper ${vars.paper.options}'

  - name: train-inter
    help: "Train the encoders for Few-NERD INTER"
    script:
      - 'python -m benchmarks.paper train inter "${vars.paper.corpora}" "${vars.paper.source}" ${vars.paper.options}'

  - name: score-inter
    help: "Score them on Few-NERD INTER"
    script:
      - 'python -m benchmarks.paper score inter "${vars.paper.corpora}" "${vars.paper.source}" ${vars.paper.options}'

  - name: train-transfer
    help: "Train the encoders for domain transfer"
    script:
      - 'python -m benchmarks.paper train transfer "${vars.paper.corpora}" "${vars.paper.source}" --recipes default paper ${vars.paper.options}'

  - name: score-transfer
    help: "Score them on domain transfer"
    script:
      - 'python -m benchmarks.paper score transfer "${vars.paper.corpora}" "${vars.paper.source}" --recipes default paper ${vars.paper.options}'

  - name: train-extension
    help: "Train the encoders for tag-set extension"
    script:
      - 'python -m benchmarks.paper train extension "${vars.paper.corpora}" "${vars.paper.source}" --recipes default paper --sentences 2400 ${vars.paper.options}'

  - name: score-extension
    help: "Score them on tag-set extension"
    script:
      - 'python -m benchmarks.paper score extension "${vars.paper.corpora}" "${vars.paper.source}" --recipes default paper ${vars.paper.options}'
