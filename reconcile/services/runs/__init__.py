"""A cycle's inputs go through the engine, and the answer is stored."""
