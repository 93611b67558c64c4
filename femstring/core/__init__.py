"""The core: descriptions, the flat model, the compiled engine, analyses and results. It knows no concrete part."""
