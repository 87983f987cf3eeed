"""Arrays -> FAISS index and concept matrix; query vectors -> scores. Stands alone."""
