<!-- A yardstick for the jdbc probe. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sandweft.tests</groupId>
  <artifactId>opentelemetry-agent</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.opentelemetry.javaagent</groupId>
      <artifactId>opentelemetry-javaagent</artifactId>
      <version>2.20.1</version>
    </dependency>
  </dependencies>
</project>
