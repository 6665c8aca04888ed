"""The online LDA: its step, its vocabulary, its published versions and its labels. No I/O."""
