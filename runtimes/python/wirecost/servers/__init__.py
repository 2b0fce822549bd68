"""The servers. Each protocol's module has a function `serve`, which `host` calls."""
