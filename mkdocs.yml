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
  - Start:
      - A first model: index.md
      - An analyst's question: walk-reviews.md
      - A political scientist's question: walk-politics.md
      - A literary scholar's question: walk-literature.md
      - A search engineer's question: walk-search.md
      - An engineer's classifier: walk-tickets.md
      - explorer.md
      - glossary.md
      - alternatives.md
      - gensim.md
  - Models:
      - text.md
      - documents.md
      - records.md
      - corpus.md
      - ids.md
      - queries.md
      - methods.md
      - training.md
      - extend.md
      - growing.md
      - scaling.md
      - vectors.md
  - Findings:
      - describe.md
      - themes.md
      - dictionaries.md
      - concordance.md
      - keywords.md
      - senses.md
      - change.md
      - groups.md
      - regression.md
      - scale.md
      - bias.md
      - synonyms.md
      - search.md
      - uncertainty.md
      - report.md
  - Reference:
      - commands.md
      - library.md
      - limits.md
      - format.md
      - benchmarks.md
      - paper.md
      - architecture.md
      - credits.md
