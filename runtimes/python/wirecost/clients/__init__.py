"""The official clients. Each protocol's module has a function `connect`, which `operations` calls."""
