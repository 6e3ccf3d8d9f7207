"""Hosted models: any OpenAI-compatible endpoint, and Anthropic. An SDK is imported only on use."""
