"""The supervised child process, in which decoders and networks run."""
