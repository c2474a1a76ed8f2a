site_name: pgmpy_local
strict: true
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            filters: ["!^_"]
            heading_level: 3
            inherited_members: [fit, score, score_samples, n_leaves, rules, to_dot, save, load]
            members_order: source
            show_root_full_path: false
            show_root_heading: true
            show_source: false
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
nav:
  - index.md
  - Bayesian networks:
      - input.md
      - imprecise.md
      - learning.md
      - hybrid.md
      - reading.md
      - inference.md
      - updating.md
      - experts.md
      - files.md
      - pgmpy.md
  - Answers to report:
      - intervals.md
      - effects.md
      - imputation.md
  - Other learners:
      - k2.md
      - regression.md
      - granger.md
      - possibility.md
  - Reference:
      - api.md
      - benchmarks.md
      - papers.md
      - architecture.md
      - changelog.md
