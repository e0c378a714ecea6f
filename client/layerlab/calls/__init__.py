"""The SDK's calls, one class for each service. `Lab` joins them."""
