"""What tests compare lists of hits by."""


def ids(hits):
    return [hit.shot for hit in hits]
