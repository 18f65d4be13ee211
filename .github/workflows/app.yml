# Checked with actionlint. It has not been run.
name: Standalone app

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows, runner: windows-2025 }
          - { system: macos, runner: macos-15 }
          - { system: linux, runner: ubuntu-24.04 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install what Qt loads
        if: matrix.system == 'linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends \
            fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libgssapi-krb5-2 libpulse0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0 libxrandr2

      - run: python installer/build.py dist
      - run: python installer/smoke.py dist

      # An artifact is a zip that keeps neither links nor the right to run a file.
      - name: Pack
        if: matrix.system != 'windows'
        run: |
          tar -czf "handful-${{ matrix.system }}.tar.gz" -C dist handful
          rm -r dist/handful
          mv "handful-${{ matrix.system }}.tar.gz" dist
      - uses: actions/upload-artifact@v5
        with:
          name: handful-${{ matrix.system }}
          path: dist
          include-hidden-files: true
          if-no-files-found: error
