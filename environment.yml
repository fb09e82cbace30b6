# From a clone: conda env create -f environment.yml && conda activate ncem-bench
name: ncem-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - libarchive
  - pip
  # conda-forge has neither snakemake nor scikit-multilearn, so the pinned set comes from pip.
  - pip:
      - --constraint constraints.txt
      - --editable .
