pytest_plugins = ["kernelproof.plugin"]
