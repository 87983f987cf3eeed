"""What every room shares: errors, the types of results, paths, hashes and progress."""
