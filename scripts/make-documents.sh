#!/usr/bin/env bash
# Makes the documents that tests read, from tests/data/documents/sources.
# Needs LibreOffice, Chromium, pandoc, qpdf, pdftoppm, and fonts for Japanese, Hebrew, Arabic, Hindi and Thai.
set -euo pipefail

cd "$(dirname "$0")/../tests/data/documents"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# convert FILE KIND...
convert() {
  for kind in "${@:2}"; do
    soffice "-env:UserInstallation=file://$scratch/profile" --headless --convert-to "$kind" "$1" >/dev/null
  done
}

for kind in docx odt pptx epub html ipynb; do
  pandoc --standalone sources/handbook.md --output "handbook.$kind"
done
convert handbook.pptx odp
convert sources/columns.fodt pdf docx odt
for page in mixed typeset; do
  soffice "-env:UserInstallation=file://$scratch/profile" --headless --infilter="HTML (StarWriter)" --convert-to pdf "sources/$page.html" >/dev/null
  chromium --headless --no-sandbox --user-data-dir="$scratch/browser" --no-pdf-header-footer --print-to-pdf="$page-printed.pdf" "sources/$page.html"
done
for kind in docx odt pptx; do
  pandoc sources/typeset.html --output "typeset.$kind"
done
convert typeset.docx doc
convert sources/ledger.fods xlsx xls ods

qpdf --encrypt secret secret 256 -- columns.pdf locked.pdf
# It opens without a password, which only guards its printing.
qpdf --encrypt "" secret 256 --print=none -- columns.pdf restricted.pdf
pdftoppm -r 30 -mono -png -singlefile columns.pdf "$scratch/scanned"
convert "$scratch/scanned.png" pdf
qpdf --empty --pages columns.pdf 1 scanned.pdf columns.pdf 3 -- partly-scanned.pdf
