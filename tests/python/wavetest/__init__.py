"""What the runners share: number formats, code object metadata, and running the two programs."""
