"""Independent versions of what the library computes, and inputs. Benchmarks share them."""
