# conda env create --file environment.yml
# Linux (x86-64, ARM64), macOS (Apple silicon) or Windows (x86-64): llvmlite has no other wheels.
name: gbdt-book
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  # From pip, so that the versions are those that the stored notebooks were computed with.
  - pip:
      - --constraint constraints.txt
      - --editable .
      - jupyter
      # The engine
      - joblib>=1.6
      - llvmlite>=0.50
      - matplotlib>=3.11
      - narwhals>=2.31
      - numba>=0.68
      - numpy>=2.5
      - pandas>=3.1
      - scikit-learn>=1.10
      - scipy>=1.18
      - tqdm>=4.70
      # To run the chapters
      - ipykernel
      - jinja2
      - jupyterlab>=4.7
      - jupyterlab-myst
      - jupytext
      - lightgbm>=4.7
      - myst-nb
      - polars
      - pyarrow
      - xgboost>=3.5
      # To build and check the book
      - beautifulsoup4
      - hatchling>=1.33
      - hypothesis
      - jupyter-book>=1.0.4,<2
      - mypy
      - nbclient
      - nbval
      - pandas-stubs
      - playwright
      - pygments==2.21.1
      - pypdf
      - pytest
      - pytest-xdist
      - ruff
      - sphinx-exercise
      - sphinx-mathjax-offline
      - sphinx-proof
