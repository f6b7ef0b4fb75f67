"""A family of formats a file. Each format has a test and a reader, which `registry` lists."""
