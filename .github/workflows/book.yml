# Checks and builds the book. To publish it from main, choose "GitHub Actions" under
# Settings > Pages, and set the repository variable PUBLISH_PAGES to true.
name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install fonts for Chinese
        run: sudo apt-get update && sudo apt-get install -y fonts-noto-cjk
      - run: make test
      - run: make test-bounds
      - run: make test-browser pdf
      - uses: actions/upload-artifact@v7
        with:
          name: pdf
          path: _build/*.pdf
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: vars.PUBLISH_PAGES == 'true' && github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
