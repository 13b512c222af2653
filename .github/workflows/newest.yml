# Colab moves on whatever we pin. This gives warning, and publishes nothing.
name: Test with the newest dependencies

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Drop the pins, but keep the linters and Jupyter Book 1
        run: sed -i -E 's/^jupyter-book==.*/jupyter-book<2/; /^(ruff|mypy)==/!s/==.*//' requirements.txt
      - uses: ./.github/actions/test
        with:
          # As in Colab. tests/install pairs it with IPython 7.34, as Colab does.
          python-version: "3.13"
