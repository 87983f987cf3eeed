"""The functions and classes that `import shotseek` offers."""
