"""What t-SNE and UMAP share: their start, their neighbours, and the placing of new rows."""
