pytest_plugins = ["clconform.harness.plugin.hooks"]
