"""The SDK and the protocol in engines."""
