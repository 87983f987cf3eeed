"""Arrays -> FAISS index and concept matrix; query vectors -> scores. Imports nothing else of ours."""
