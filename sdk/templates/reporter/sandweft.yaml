# Runs the plugin in a JVM:  java -agentpath:./libsandweft.so=configFile=sandweft.yaml ...
# The file reporter is here for the summary of `sandweft run`.
reporter: [my-plugin, file]
plugins:
  my-plugin:
    path: my-plugin.wasm
    allow: {stdout: true, records: ["*"]}
