"""How a call reaches a server: addresses, channels, streams and retries."""
