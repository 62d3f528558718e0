# Runs the plugin in a JVM:  java -agentpath:./libsandweft.so=configFile=sandweft.yaml ...
configProvider: my-plugin
plugins:
  my-plugin:
    path: my-plugin.wasm
    options: {percent: 100}
    allow: {keys: [sampleInterval]}
