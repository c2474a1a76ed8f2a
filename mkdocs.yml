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
            inherited_members: [fit, score, score_samples]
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
      - learning.md
      - reading.md
      - numbers.md
      - missing.md
      - inference.md
      - prediction.md
      - latent.md
      - averaging.md
      - k2.md
      - estimator.md
      - measures.md
  - Other networks:
      - possibility.md
      - possibilistic-reference.md
      - regression.md
      - gaussian.md
      - granger.md
  - In practice:
      - input.md
      - plotting.md
      - files.md
      - pgmpy.md
  - Background:
      - method.md
      - benchmarks.md
      - papers.md
      - architecture.md
  - api.md
  - changelog.md
