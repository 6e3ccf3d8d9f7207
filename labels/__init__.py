"""The label consistency check: do a medicine's labels say what its core data sheet says?"""
