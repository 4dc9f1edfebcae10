site_name: popvec
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/reference.py]
exclude_docs: "*.py*"
validation:
  anchors: warn
  omitted_files: warn
nav:
  - A first model: index.md
  - Coming from gensim: gensim.md
  - Models:
      - text.md
      - methods.md
      - training.md
      - queries.md
      - growing.md
      - scaling.md
      - vectors.md
  - Findings:
      - explorer.md
      - senses.md
      - synonyms.md
      - bias.md
      - groups.md
      - change.md
      - regression.md
      - uncertainty.md
      - search.md
  - Reference:
      - commands.md
      - library.md
      - limits.md
      - format.md
      - benchmarks.md
      - paper.md
      - architecture.md
      - credits.md
