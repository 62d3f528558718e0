# Runs the probe in a JVM:  java -agentpath:./libsandweft.so=configFile=sandweft.yaml ...
# Shows what it would match:  sandweft check sandweft.yaml --classpath app.jar
reporter: file
probe: my-plugin
plugins:
  my-plugin:
    path: my-plugin.wasm
