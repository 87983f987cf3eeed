"""Arrays -> FAISS index and concept matrix; query vectors -> scores. Stands alone."""

from shotseek.operating_system import allow_two_openmp_runtimes

allow_two_openmp_runtimes()  # before any module here imports FAISS
